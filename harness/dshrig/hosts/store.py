"""Hosts in the cache. Each has a record, so that using it again needs no network and no subprocess."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import msgspec

from dshrig.base.progress import Progress
from dshrig.hosts.host import Host, HostPackage, Source
from dshrig.storage.cache import cache_dir, cache_entry, is_entry
from dshrig.storage.integrity import damaged_file, has_checksums, record_checksums

# Raise it when the record or the files beside it change shape: older entries are then rebuilt.
FORMAT = 1
SECTION = "hosts"
# Holds a folder for each fingerprint, with whatever else is cached about that host.
DERIVED = "derived"
# The host's root is one level down, because a wheel looks for its resources beside that folder.
ROOT = "app"
_RECORD = "host.json"


@dataclass(frozen=True)
class Record:
    """A Host, with paths relative to its root."""

    format: int
    version: str
    source: Source
    entry: str
    runs_profiles: bool
    # Name to folder and version.
    packages: dict[str, tuple[str, str]]
    unshipped: list[str]
    fingerprint: str
    repairs: tuple[str, ...]


def stored_host(name: str, build: Callable[[Path], Host], progress: Progress) -> Host:
    """The host cached as `name`. Where there is none, `build` makes it in the given root folder."""

    def fill(staging: Path) -> None:
        (staging / ROOT).mkdir()
        (staging / _RECORD).write_bytes(msgspec.json.encode(_to_record(build(staging / ROOT))))
        record_checksums(staging)

    def is_usable(folder: Path) -> bool:
        if not _is_current(folder):
            return False
        if file := damaged_file(folder):
            progress(f"The cached host {name} is damaged ({file}), and is fetched again")
        return file is None

    folder = cache_entry(f"{SECTION}/{name}", fill, intact=is_usable, progress=progress)
    return _to_host(_decode(folder), folder / ROOT)


def is_stored(name: str) -> bool:
    return _is_current(cache_dir() / SECTION / name)


def is_intact(folder: Path) -> bool:
    return _is_current(folder) and damaged_file(folder) is None


def damage_to(host: Host) -> str | None:
    """A file of a cached host that was lost or changed since it was fetched."""
    folder = host.root.parent
    return damaged_file(folder) if folder.parent == cache_dir() / SECTION else None


def _is_current(folder: Path) -> bool:
    record = read_record(folder)
    return record is not None and record.format == FORMAT and is_entry(folder) and has_checksums(folder)


def read_record(folder: Path) -> Record | None:
    try:
        return _decode(folder)
    except (OSError, msgspec.DecodeError):
        return None


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(repr((FORMAT, parts)).encode()).hexdigest()[:16]


def _decode(folder: Path) -> Record:
    return msgspec.json.decode((folder / _RECORD).read_bytes(), type=Record)


def _to_record(host: Host) -> Record:
    return Record(
        format=FORMAT,
        version=host.version,
        source=host.source,
        entry=host.entry.relative_to(host.root).as_posix(),
        runs_profiles=host.runs_profiles,
        packages={
            name: (package.directory.relative_to(host.root).as_posix(), package.version)
            for name, package in host.packages.items()
        },
        unshipped=sorted(host.unshipped),
        fingerprint=host.fingerprint,
        repairs=host.repairs,
    )


def _to_host(record: Record, root: Path) -> Host:
    return Host(
        version=record.version,
        source=record.source,
        root=root,
        entry=root / record.entry,
        runs_profiles=record.runs_profiles,
        packages={
            name: HostPackage(root / directory, version)
            for name, (directory, version) in record.packages.items()
        },
        unshipped=frozenset(record.unshipped),
        fingerprint=record.fingerprint,
        repairs=record.repairs,
    )
