"""Build a standalone folder: a plugin, all that it needs to run, and its settings."""

import os
import re
import shutil
from pathlib import Path

import msgspec

from dshrig.base.errors import InputError, Unavailable
from dshrig.base.long_paths import unlimited
from dshrig.base.progress import Progress, silent
from dshrig.hosts.host import Host
from dshrig.hosts.obtain import obtain
from dshrig.hosts.store import DERIVED
from dshrig.inputs.manifest import read_manifest
from dshrig.plugins.install import install
from dshrig.plugins.pack import pack
from dshrig.plugins.plugin import Plugin, Unprepared
from dshrig.plugins.sources import Source, locate
from dshrig.plugins.tarball import unpack
from dshrig.portability import reach
from dshrig.reference.adapter.served_plugin import (
    SERVED_FILE,
    ServedPlugin,
    ServeSettings,
    read_served,
    write_served,
)
from dshrig.storage.cache import cache_entry
from dshrig.storage.identity import checksum, digest
from dshrig.storage.scratch import scratch

_NOT_PACKED = ("node_modules", ".git")
_ONE_VERSION = re.compile(r".+@\d+\.\d+\.\d+(-[\w.-]+)?(\+[\w.-]+)?")
# Each way in which pnpm takes a dependency from this machine's disk.
_ON_DISK = re.compile(
    r"\s*((git\+)?file:|link:|[a-z]:|[./\\]|~[/\\]|[^:]*\.(tgz|tar|tar\.gz)$)", re.IGNORECASE
)


def build_standalone(
    plugin: str, host: str, folder: Path, settings: ServeSettings, progress: Progress = silent
) -> None:
    """Fill `folder`, which is empty or absent. It holds no links and no absolute paths."""
    _build(locate(plugin), obtain(host, progress), folder, settings, progress)


def cached_standalone(
    plugin: str, host: str, settings: ServeSettings, progress: Progress
) -> tuple[Path, ServedPlugin]:
    """The settings stay out of the cache, since a config may hold a secret."""
    source, build = locate(plugin), obtain(host, progress)
    if is_range(source):
        with scratch("version") as temp:
            manifest = read_manifest(unpacked(source, temp))
        source = locate(f"npm:{manifest.name}@{manifest.version}")
    folder = cache_entry(
        f"{DERIVED}/{build.fingerprint}/standalone-{_digest(source)}",
        lambda staging: _build(source, build, staging, ServeSettings(), progress),
        intact=lambda entry: (entry / SERVED_FILE).is_file(),
        progress=progress,
    )
    return folder, msgspec.structs.replace(read_served(folder), settings=settings)


def is_range(source: Source) -> bool:
    """Whether it may mean another version tomorrow."""
    return source.kind == "npm" and not _ONE_VERSION.fullmatch(source.location)


def unpacked(source: Source, temp: Path) -> Path:
    tarball = pack([source], temp, ())[source]
    if isinstance(tarball, Unprepared):
        raise Unavailable(f"{tarball.name}: {tarball.reason}")
    unpack(tarball, temp / "content", source.label)
    return temp / "content"


def _build(source: Source, host: Host, folder: Path, settings: ServeSettings, progress: Progress) -> None:
    with scratch("standalone") as temp:
        (plugin,) = install([source], temp, (), progress)
        if isinstance(plugin, Unprepared):
            raise Unavailable(f"{plugin.name}: {plugin.reason}")
        patches = _patches(plugin)
        _refuse_local_dependencies(plugin)
        for place, package in reach.host_packages(plugin, host).items():
            _copy(package, folder / place, "node_modules", "*.map", "*.d.ts", "*.d.cts", "*.d.mts")
        for place, copy in plugin.packages.items():
            # Under the plugin, its libraries never take the place of the host's.
            is_own = f"{place}/".startswith(plugin.folder)
            _copy(copy.source, folder / (place if is_own else plugin.folder + place), "node_modules")
    served = ServedPlugin(
        name=plugin.name, version=plugin.version, host=host.version, patches=patches, settings=settings
    )
    write_served(folder, served)


def _patches(plugin: Plugin) -> tuple[str, ...]:
    for fault in plugin.patch_problems:
        place = f"{fault.file}:{fault.line}" if fault.line else fault.file
        raise InputError(f"The patch {place} of {plugin.name} {fault.problem or 'is not in its package'}.")
    if not plugin.rows:
        raise InputError(f"The patch of {plugin.name} has no row, so there is nothing to serve.")
    return tuple(dict.fromkeys(row.file for row in plugin.rows)) if plugin.bundles else ()


def _refuse_local_dependencies(plugin: Plugin) -> None:
    """Tarballs are unpacked without their links, so only a dependency's address can lead out of them."""
    installed = {place.rpartition("node_modules/")[2] for place in plugin.packages}
    for copy in plugin.packages.values():
        manifest = read_manifest(copy.source)
        for section in ("dependencies", "optionalDependencies"):
            for name in installed.intersection(manifest.names(section)):
                if _ON_DISK.match(address := str(manifest.get(section, name))):
                    raise InputError(
                        f"{copy.name} takes its dependency {name} from {address}, which would copy files "
                        "of this machine into what is served or packaged. Publish or bundle that dependency."
                    )


def _copy(package: Path, destination: Path, *left_out: str) -> None:
    shutil.copytree(
        unlimited(package),
        unlimited(destination),
        ignore=shutil.ignore_patterns(*left_out),
        copy_function=shutil.copy,
        ignore_dangling_symlinks=True,
        dirs_exist_ok=True,
    )


def _digest(source: Source) -> str:
    """Of the plugin's content, and of the code that makes a folder from it."""
    root = Path(source.location)
    files = [root] if source.kind == "tarball" else []
    if source.kind == "directory":
        for parent, folders, names in os.walk(root):
            folders[:] = [name for name in folders if name not in _NOT_PACKED]
            files += [Path(parent, name) for name in names]
    contents = [(str(file.relative_to(root)), checksum(file)) for file in sorted(filter(Path.is_file, files))]
    code = [checksum(Path(file)) for file in (__file__, reach.__file__)]
    # Short, since Windows limits the paths below it.
    return digest(code, contents or source.location)[:16]
