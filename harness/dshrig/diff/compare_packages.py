"""Packages, their modules, their exports and the members of their classes."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from dshrig.diff.compare_members import member_changes
from dshrig.diff.model import Action, Change, Gap
from dshrig.diff.successors import successors
from dshrig.diff.surface import Module, Surface, specifier

# A name that more modules export is a convention, as `apply` is, and says nothing of a move.
_MAX_HOMES = 3


def compare_packages(old: Surface, new: Surface) -> Iterator[Change | Gap]:
    homes = _Homes(old, new)
    private = old.declared_private | new.declared_private
    yield from _only_in(old, new, "removed", homes)
    yield from _only_in(new, old, "added", None)
    for package in sorted(old.packages.keys() & new.packages.keys()):
        before, after = old.packages[package].modules, new.packages[package].modules
        for subpath in sorted(before.keys() | after.keys()):
            name = specifier(package, subpath)
            place = Change(subject="module", action="added", name=name, package=package, module=name)
            if subpath not in before:
                yield place
            elif subpath not in after:
                yield replace(place, action="removed", moved_to=homes.of_all([before[subpath]]))
            elif unread := before[subpath].unread or after[subpath].unread:
                side = old if before[subpath].unread else new
                yield Gap(name, f"It does not load on {side.label}: {unread}")
            else:
                yield from _exports(place, before[subpath], after[subpath], homes, private)


class _Homes:
    """Where the target exports each name."""

    def __init__(self, old: Surface, new: Surface) -> None:
        self._old, self._new = _exporters(old), _exporters(new)

    def of(self, name: str) -> tuple[str, ...]:
        """The modules that have gained the name, or else those that had it already."""
        before, after = self._old[name], self._new[name]
        return () if max(len(before), len(after)) > _MAX_HOMES else tuple(sorted(after - before or after))

    def of_all(self, modules: list[Module]) -> tuple[str, ...]:
        return tuple(
            sorted({home for module in modules for name in module.exports for home in self.of(name)})
        )


def _exporters(surface: Surface) -> dict[str, set[str]]:
    found: dict[str, set[str]] = defaultdict(set)
    for name, package in surface.packages.items():
        for subpath, module in package.modules.items():
            for export in module.exports:
                found[export].add(specifier(name, subpath))
    return found


def _only_in(
    having: Surface, lacking: Surface, action: Action, homes: _Homes | None
) -> Iterator[Change | Gap]:
    partial = next((side for side in (lacking, having) if side.is_partial), None)
    left_out = unshipped_with_dependencies(lacking, having)
    for name in sorted(having.packages.keys() - lacking.packages.keys()):
        if partial:
            yield Gap(name, f"{partial.label} is another application, with its own choice of packages.")
        elif name in left_out:
            yield Gap(name, f"{lacking.label} leaves it out, though the release needs it.")
        else:
            moved_to = homes.of_all([*having.packages[name].modules.values()]) if homes else ()
            yield Change(subject="package", action=action, name=name, package=name, moved_to=moved_to)


def unshipped_with_dependencies(lacking: Surface, having: Surface) -> set[str]:
    """A build that leaves a package out also lacks what only that package needs."""
    found, pending = set[str](), [*lacking.unshipped]
    while pending:
        name = pending.pop()
        if name not in found and name not in lacking.packages:
            found.add(name)
            pending += having.packages[name].dependencies if name in having.packages else ()
    return found


def _exports(
    place: Change, old: Module, new: Module, homes: _Homes, private: frozenset[str]
) -> Iterator[Change]:
    def export(action: Action, name: str) -> Change:
        return replace(place, subject="export", action=action, name=name, private=name.startswith("_"))

    added = sorted(new.exports.keys() - old.exports.keys())
    yield from (export("added", name) for name in added)
    for name, before in old.exports.items():
        if name not in new.exports:
            moved_to = homes.of(name)
            alike = () if moved_to else successors(name, added)
            yield replace(export("removed", name), moved_to=moved_to, successors=alike)
        elif before and (after := new.exports[name]) and not _is_alias(name, old, new):
            shown = before.name if name == "default" and before.name else name
            holder = replace(place, subject="member", name=shown, owner=name)
            yield from member_changes(holder, before.members, after.members, private)
            yield from member_changes(replace(holder, static=True), before.statics, after.statics, private)


def _is_alias(name: str, old: Module, new: Module) -> bool:
    """Whether it is the default export of a class that both sides also export by name."""
    return name == "default" and any(
        other != name and value == old.exports[name] and new.exports.get(other) == new.exports[name]
        for other, value in old.exports.items()
    )
