"""The DSH inside a Desktop app, which keeps an ordinary tree of packages in its archive."""

import os
import platform
import sys
from collections.abc import Iterator
from pathlib import Path

import msgspec

from dshrig.base.errors import InputError
from dshrig.base.progress import Progress
from dshrig.hosts.asar import Archive
from dshrig.hosts.host import Host
from dshrig.hosts.npm import installed_in
from dshrig.hosts.releases import NPM_PACKAGE
from dshrig.hosts.store import fingerprint, stored_host

ARCHIVE = "app.asar"
_PRODUCT = "DeepSeek Harness"
_SHELL_PACKAGE = f"{NPM_PACKAGE}-desktop"
_RESOURCES = (".", "resources", "Resources", "Contents/Resources")
_TREE = "dsh"
_MANIFEST = f"node_modules/{NPM_PACKAGE}/package.json"
_NODE_ARCHITECTURES = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64"}


class _Package(msgspec.Struct):
    name: str = ""
    version: str = ""


class _Runtime(msgspec.Struct):
    release: _Package
    platform: str
    arch: str


def usual_places() -> list[Path]:
    """Where its installers put it. Linux has none."""
    if sys.platform == "darwin":
        return [
            Path(folder, f"{_PRODUCT}.app").expanduser() for folder in ("/Applications", "~/Applications")
        ]
    programs = os.environ.get("LOCALAPPDATA")
    return [Path(programs, "Programs", _PRODUCT)] if programs else []


def from_desktop(folder: Path, progress: Progress) -> Host | None:
    """Raises InputError, with the release to name instead, for an app whose DSH cannot be run."""
    for resources in (folder / place for place in _RESOURCES):
        try:
            archive = Archive(resources / ARCHIVE) if (resources / ARCHIVE).is_file() else None
            if archive and (described := archive.read(f"{_TREE}/desktop-runtime.json")):
                return _unpacked(archive, msgspec.json.decode(described, type=_Runtime), progress)
            version = next(_versions(resources, archive), None)
        except (ValueError, msgspec.DecodeError) as error:
            raise InputError(f"{resources / ARCHIVE} cannot be read: {error}. Install it again.") from error
        if version:
            raise _unfit(folder, version, "is not laid out so that dshrig can run it")
    return None


def _unpacked(archive: Archive, runtime: _Runtime, progress: Progress) -> Host:
    resources, version = archive.path.parent, runtime.release.version
    machine = platform.machine().lower()
    if (runtime.platform, runtime.arch) != (sys.platform, _NODE_ARCHITECTURES.get(machine, machine)):
        raise _unfit(resources, version, f"is built for {runtime.platform} on {runtime.arch}")
    status = archive.path.stat()
    identity = fingerprint(str(archive.path.resolve()), status.st_size, status.st_mtime_ns)

    def unpack(root: Path) -> Host:
        progress(f"Unpacking the DSH in {resources}")
        try:
            archive.extract(_TREE, root)
            if not (root / _MANIFEST).is_file():
                raise ValueError(f"it lacks {NPM_PACKAGE}")
        except ValueError as error:
            raise _unfit(resources, version, f"is damaged: {error}") from error
        return installed_in(root, "installation", identity)

    return stored_host(f"installation-{identity}", unpack, progress)


def _versions(resources: Path, archive: Archive | None) -> Iterator[str]:
    """Early builds and other makers' apps keep DSH elsewhere. Only DeepSeek's shell has DSH's version."""
    loose = (resources / tree / _MANIFEST for tree in (_TREE, "app", f"{ARCHIVE}.unpacked"))
    manifests = [path.read_bytes() for path in loose if path.is_file()]
    manifests += filter(None, map(archive.read, (_MANIFEST, "package.json"))) if archive else ()
    for package in (msgspec.json.decode(text, type=_Package) for text in manifests):
        if package.name in (NPM_PACKAGE, _SHELL_PACKAGE):
            yield package.version


def _unfit(folder: Path, version: str, why: str) -> InputError:
    return InputError(f"The Desktop app in {folder} {why}. It has DSH {version}: name {version} as the host.")
