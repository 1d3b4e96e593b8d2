"""Build a kit: a folder with a plugin, all that it needs to run, and its settings."""

import hashlib
import os
import shutil
from pathlib import Path

import msgspec

from dshrig.cache import cache_entry
from dshrig.errors import InputError, Unavailable
from dshrig.hosts.host import Host
from dshrig.hosts.obtain import obtain
from dshrig.hosts.store import DERIVED
from dshrig.plugins.install import install
from dshrig.plugins.plugin import Plugin, Unprepared
from dshrig.plugins.sources import Source, locate
from dshrig.portability import reach
from dshrig.progress import Progress, silent
from dshrig.reference.adapter.kit_file import KIT_FILE, Kit, ServeSettings, read_kit, write_kit
from dshrig.scratch import scratch

__all__ = ["ServeSettings", "build_kit", "cached_kit"]

_NOT_PACKED = ("node_modules", ".git")


def build_kit(
    plugin: str, host: str, folder: Path, settings: ServeSettings, progress: Progress = silent
) -> None:
    """Fill `folder`, which is empty or absent. It holds no links and no absolute paths."""
    _build(locate(plugin), obtain(host, progress), folder, settings, progress)


def cached_kit(plugin: str, host: str, settings: ServeSettings, progress: Progress) -> tuple[Path, Kit]:
    """The settings stay out of the cache, since a config may hold a secret."""
    source, build = locate(plugin), obtain(host, progress)
    folder = cache_entry(
        f"{DERIVED}/{build.fingerprint}/kit-{_digest(source)}",
        lambda staging: _build(source, build, staging, ServeSettings(), progress),
        intact=lambda entry: (entry / KIT_FILE).is_file(),
        progress=progress,
    )
    return folder, msgspec.structs.replace(read_kit(folder), settings=settings)


def _build(source: Source, host: Host, folder: Path, settings: ServeSettings, progress: Progress) -> None:
    with scratch("kit") as temp:
        (plugin,) = install([source], temp, (), progress)
        if isinstance(plugin, Unprepared):
            raise Unavailable(f"{plugin.name}: {plugin.reason}")
        patches = _patches(plugin)
        for place, package in reach.host_packages(plugin, host).items():
            _copy(package, folder / place, "node_modules", "*.map", "*.d.ts", "*.d.cts", "*.d.mts")
        for place, copy in plugin.packages.items():
            # Under the plugin, its libraries never take the place of the host's.
            is_own = f"{place}/".startswith(plugin.folder)
            _copy(copy.source, folder / (place if is_own else plugin.folder + place), "node_modules")
    kit = Kit(name=plugin.name, version=plugin.version, host=host.version, patches=patches, settings=settings)
    write_kit(folder, kit)


def _patches(plugin: Plugin) -> tuple[str, ...]:
    for fault in plugin.patch_problems:
        place = f"{fault.file}:{fault.line}" if fault.line else fault.file
        raise InputError(f"The patch {place} of {plugin.name} {fault.problem or 'is not in its package'}.")
    if not plugin.rows:
        raise InputError(f"The patch of {plugin.name} has no row, so there is nothing to serve.")
    return tuple(dict.fromkeys(row.file for row in plugin.rows)) if plugin.bundles else ()


def _copy(package: Path, destination: Path, *left_out: str) -> None:
    shutil.copytree(
        package,
        destination,
        ignore=shutil.ignore_patterns(*left_out),
        copy_function=shutil.copy,
        ignore_dangling_symlinks=True,
        dirs_exist_ok=True,
    )


def _digest(source: Source) -> str:
    """Of the plugin's content, and of the code that makes a kit from it."""
    digest = hashlib.sha256(Path(__file__).read_bytes() + Path(reach.__file__).read_bytes())
    root = Path(source.location)
    if source.kind == "npm":
        digest.update(source.location.encode())
    files = [root] if source.kind == "tarball" else []
    if source.kind == "directory":
        for parent, folders, names in os.walk(root):
            folders[:] = [name for name in folders if name not in _NOT_PACKED]
            files += [Path(parent, name) for name in names]
    for file in sorted(filter(Path.is_file, files)):
        with file.open("rb") as content:
            digest.update(
                os.fsencode(file.relative_to(root)) + hashlib.file_digest(content, "sha256").digest()
            )
    return digest.hexdigest()[:16]
