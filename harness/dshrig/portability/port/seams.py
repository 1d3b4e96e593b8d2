"""The seams of a plugin, wherever it comes from."""

from pathlib import Path

import msgspec

from dshrig.base.errors import InputError
from dshrig.plugins.sources import locate, user_path
from dshrig.portability.scan import Scan, Seam, scan
from dshrig.portability.standalone import unpacked
from dshrig.reference.adapter.served_plugin import ServedPlugin
from dshrig.storage.scratch import scratch


def inspect_plugin(plugin: str) -> Scan:
    # Unlike serving, a scan needs no build.
    if plugin and (user_path(plugin) / "package.json").is_file():
        return scan(user_path(plugin), one_package=True)
    source = locate(plugin)
    if source.is_folder:
        return scan(Path(source.location), one_package=True)
    with scratch("inspect") as temp:
        return scan(unpacked(source, temp), one_package=True)


def plugin_folder(standalone: Path, served: ServedPlugin) -> Path:
    return standalone / "node_modules" / served.name


def scan_standalone(standalone: Path, served: ServedPlugin) -> Scan:
    """Of the very files that are served."""
    found = scan(plugin_folder(standalone, served), one_package=True)
    if found.packages[0].status == "not-plugin":
        raise InputError(
            f"{served.name} exports no DSH plugin, so there is nothing to port. Check its entry."
        )
    # A repository around the temp folder or the cache is not the plugin's.
    return msgspec.structs.replace(found, revision=None)


def described(seam: Seam) -> str:
    return f"{seam.name} at {seam.file}:{seam.line}" + (f": {seam.reason}" if seam.reason else "")
