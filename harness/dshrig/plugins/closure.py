"""Everything that an installed package needs, and where each part goes in a trial's profile."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from dshrig.inputs.manifest import read_manifest
from dshrig.javascript.packages import PACKAGE_NAME, find_package, split_specifier
from dshrig.plugins.plugin import PackageCopy, Plugin, Unprepared
from dshrig.plugins.reading import borrowed

_Subject = TypeVar("_Subject", bound=Plugin | Unprepared)


def closure(name: str, project: Path) -> dict[str, PackageCopy]:
    """For the package `name`, which is installed in the node_modules of `project`."""
    project = project.resolve()
    root = f"node_modules/{name}"
    copies: dict[str, PackageCopy] = {}
    sources = {root: (project / root).resolve()}
    queue = [(name, root)]
    for package, place in queue:
        source = sources[place]
        manifest = read_manifest(source)
        copies[place] = PackageCopy(package, manifest.version, source)
        # A plugin's peers come from the host. A library's peers are installed beside it, if at all.
        peers = ("peerDependencies",) if package != name else ()
        names = manifest.names("dependencies", "optionalDependencies", *peers)
        for dependency in filter(PACKAGE_NAME.fullmatch, names):
            found = find_package(dependency, source, project)
            visible = _visible(dependency, place, sources)
            if found is None or found == visible or _is_above(found, place, sources):
                continue
            if _is_hoisted(found, project):
                target = found.relative_to(project).as_posix()
            else:
                # Only the linked package sees these, so they stay under it.
                target = f"{place if visible else root}/node_modules/{dependency}"
            if target not in sources:
                sources[target] = found
                queue.append((dependency, target))
    return copies


def keep_versions_apart(subjects: Sequence[_Subject]) -> list[_Subject | Plugin]:
    """Plugins that were installed separately may each want another version of a library in one place."""
    under_test = {f"node_modules/{subject.name}" for subject in subjects}
    versions: dict[str, str] = {}

    def placed(plugin: Plugin) -> Plugin:
        shared = {place: copy for place, copy in plugin.packages.items() if place not in under_test}
        if plugin.folder and any(versions.get(p, c.version) != c.version for p, c in shared.items()):
            plugin = _nested(plugin)
        versions.update({place: copy.version for place, copy in plugin.packages.items()})
        return plugin

    return [placed(subject) if isinstance(subject, Plugin) else subject for subject in subjects]


def usurping(plugin: Plugin, active: Collection[str]) -> list[str]:
    """Where its copies lie that run in place of the host's, which looks in the profile first."""
    places = {f"node_modules/{split_specifier(module)[0]}" for module in active}
    return [place for place in plugin.packages if place in places and f"{place}/" != plugin.folder]


def as_if_alone(
    plugins: Sequence[Plugin], mounted: Collection[str], active: Collection[str]
) -> tuple[Plugin, ...]:
    """So that plugins can share a trial. `mounted` and `active` are the modules of the hosts' rows.

    A usurper is tried apart, and must still take the host's place there.
    """
    sharing = [plugin for plugin in plugins if not usurping(plugin, active)]
    placed = dict(zip(sharing, keep_versions_apart(sharing), strict=True))
    return _without_lending([placed.get(plugin, plugin) for plugin in plugins], mounted)


def _without_lending(plugins: Sequence[Plugin], mounted: Collection[str]) -> tuple[Plugin, ...]:
    """Keep each plugin's libraries from the others, who would otherwise get them without asking.

    Rows are looked up from the profile, so a plugin stays as it is if it brings a package that is `mounted`.
    """
    modules = (*mounted, *(row.module for plugin in plugins for row in plugin.rows if row.module))
    pinned = {split_specifier(module)[0] for module in modules}

    def lends(plugin: Plugin) -> bool:
        libraries = {place: copy.name for place, copy in plugin.packages.items() if copy.name != plugin.name}
        wanted = (borrowed(other) for other in plugins if other is not plugin)
        return (
            bool(libraries)
            and pinned.isdisjoint(libraries.values())
            and any(libraries.keys() & one for one in wanted)
        )

    return tuple(_nested(plugin) if lends(plugin) else plugin for plugin in plugins)


def _nested(plugin: Plugin) -> Plugin:
    own = {place: copy for place, copy in plugin.packages.items() if f"{place}/".startswith(plugin.folder)}
    moved = {plugin.folder + place: copy for place, copy in plugin.packages.items() if place not in own}
    return replace(plugin, packages=moved | own)


def _visible(name: str, place: str, sources: dict[str, Path]) -> Path | None:
    """What an import of `name` from `place` would find among the packages placed so far."""
    candidates = (
        (folder / "node_modules" / name).as_posix() for folder in (Path(place), *Path(place).parents)
    )
    return next((sources[candidate] for candidate in candidates if candidate in sources), None)


def _is_above(package: Path, place: str, sources: dict[str, Path]) -> bool:
    """Two versions that need each other would otherwise nest without end."""
    return any(sources.get(folder.as_posix()) == package for folder in Path(place).parents)


def _is_hoisted(package: Path, project: Path) -> bool:
    """False for what is reached through a link: a folder under development, or pnpm's own store."""
    modules = project / "node_modules"
    return package.is_relative_to(modules) and not package.is_relative_to(modules / ".pnpm")
