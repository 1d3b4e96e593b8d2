"""The seams of a plugin, wherever it comes from."""

from pathlib import Path

import msgspec

from dshrig.base.errors import InputError
from dshrig.plugins.sources import locate, user_path
from dshrig.portability.kit import unpacked
from dshrig.portability.scan import Scan, Seam, scan
from dshrig.reference.adapter.kit_file import Kit
from dshrig.storage.scratch import scratch


def inspect_plugin(plugin: str) -> Scan:
    # Unlike serving, a scan needs no build.
    if plugin and (user_path(plugin) / "package.json").is_file():
        return scan(user_path(plugin), one_package=True)
    source = locate(plugin)
    if source.kind == "directory":
        return scan(Path(source.location), one_package=True)
    with scratch("inspect") as temp:
        return scan(unpacked(source, temp), one_package=True)


def plugin_folder(kit_folder: Path, kit: Kit) -> Path:
    return kit_folder / "node_modules" / kit.name


def scan_kit(kit_folder: Path, kit: Kit) -> Scan:
    """Of the very files that are served."""
    found = scan(plugin_folder(kit_folder, kit), one_package=True)
    if found.packages[0].status == "not-plugin":
        raise InputError(f"{kit.name} exports no DSH plugin, so there is nothing to port. Check its entry.")
    # A repository around the temp folder or the cache is not the plugin's.
    return msgspec.structs.replace(found, revision=None)


def described(seam: Seam) -> str:
    return f"{seam.name} at {seam.file}:{seam.line}" + (f": {seam.reason}" if seam.reason else "")
