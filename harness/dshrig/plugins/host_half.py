"""The files of a plugin's host half."""

from pathlib import Path

from dshrig.javascript.graph import ModuleGraph
from dshrig.javascript.resolve import package_file
from dshrig.plugins.plugin import Plugin


def host_side_files(plugin: Plugin) -> dict[str, Path]:
    """Its own modules that its entry imports, which leaves out its tests and its browser half."""
    package = plugin.installed_at
    entry = package and plugin.manifest and package_file(package, plugin.manifest)
    if not package or not entry or not entry.is_file():
        return dict(plugin.files)
    imported = (target for _, _, target in ModuleGraph(package, {}).walk(entry))
    files = {entry, *(file for file in imported if isinstance(file, Path) and file.is_relative_to(package))}
    return {file.relative_to(package).as_posix(): file for file in sorted(files)}
