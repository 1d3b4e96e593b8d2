"""What the cache holds, and how to give the space back."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from dshrig.base.errors import InputError
from dshrig.base.long_paths import unlimited
from dshrig.hosts.spec import REGISTRIES, parse_release
from dshrig.hosts.store import DERIVED, SECTION, is_intact, read_record
from dshrig.hosts.versions import oldest_first
from dshrig.storage.cache import cache_dir, is_entry, remove_entry, sweep
from dshrig.tools.toolchain import TOOLS


@dataclass(frozen=True)
class CachedHost:
    folder: Path
    source: str
    # None where only the record could tell, and it is lost.
    version: str | None
    fingerprint: str | None

    @property
    def is_intact(self) -> bool:
        return is_intact(self.folder)

    @property
    def name(self) -> str:
        return self.folder.name.replace("-", ":", 1)


@dataclass(frozen=True)
class Pruned:
    removed: list[str]
    in_use: list[str]
    freed_bytes: int


def cached_hosts() -> list[CachedHost]:
    """Oldest first."""
    hosts = [_describe(folder) for folder in _entries(SECTION)]
    order = [None, *oldest_first({host.version for host in hosts if host.version})]
    return sorted(hosts, key=lambda host: order.index(host.version))


def prune(specs: Sequence[str]) -> Pruned:
    """Remove the named hosts. With no name, remove them all, and the tools that fetched them."""
    hosts = cached_hosts()
    chosen = dict.fromkeys(host for spec in specs for host in _matching(spec, hosts)) if specs else hosts
    sizes = {host: size_on_disk(host.folder) for host in chosen}
    removed = [host for host in chosen if remove_entry(host.folder)]
    if specs:
        others = [folder for folder in _entries(DERIVED) if folder.name in {h.fingerprint for h in removed}]
    else:
        others = [*_entries(DERIVED), *_entries(TOOLS)]
    freed = sum(sizes[host] for host in removed)
    for folder in others:
        size = size_on_disk(folder)
        freed += size if remove_entry(folder) else 0
    for section in (SECTION, DERIVED, TOOLS):
        sweep(cache_dir() / section)
    return Pruned(
        [host.name for host in removed], [host.name for host in chosen if host not in removed], freed
    )


def size_on_disk(folder: Path) -> int:
    total = 0
    for parent, _, files in os.walk(unlimited(folder)):
        for file in files:
            # Another run may be removing or rewriting it.
            with suppress(OSError):
                total += os.lstat(f"{parent}{os.sep}{file}").st_size
    return total


def _entries(section: str) -> Iterator[Path]:
    return filter(is_entry, sorted((cache_dir() / section).glob("*")))


def _describe(folder: Path) -> CachedHost:
    source, _, label = folder.name.partition("-")
    record = read_record(folder)
    version = label if source in REGISTRIES else record.version if record else None
    return CachedHost(folder, source, version, record.fingerprint if record else None)


def _matching(spec: str, hosts: list[CachedHost]) -> list[CachedHost]:
    release = parse_release(spec)
    found = [
        host
        for host in hosts
        if host.name == spec.strip().lower()
        or (release and host.version == release.version and host.source in release.registries)
    ]
    if not found:
        cached = ", ".join(host.name for host in hosts) or "none"
        raise InputError(f"{spec!r} is not a cached host, so nothing was removed. Cached hosts: {cached}.")
    return found
