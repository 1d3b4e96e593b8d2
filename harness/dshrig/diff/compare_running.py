"""Services, rows and tools."""

from collections.abc import Iterator
from dataclasses import dataclass

from dshrig.diff.compare_members import member_changes
from dshrig.diff.compare_packages import unshipped_with_dependencies
from dshrig.diff.compare_tools import tool_changes
from dshrig.diff.model import Action, Change, Gap
from dshrig.diff.successors import successors
from dshrig.diff.surface import GLOBAL, Row, Running, Service, Surface
from dshrig.javascript.packages import split_specifier


@dataclass(frozen=True)
class _Side:
    label: str
    running: Running
    unshipped: set[str]

    @property
    def presets(self) -> set[str]:
        return {GLOBAL, *(preset for offers in self.running.tools.values() for preset in offers)}

    def hides(self, row_id: str, module: str, *, in_presets: bool) -> str | None:
        """Why what the other host has from this row cannot be seen here."""
        if split_specifier(module)[0] in self.unshipped:
            return f"{self.label} leaves out {module}."
        if in_presets and self.running.failed_presets:
            return f"It may be in a preset that {self.label} cannot mount."
        row = self.running.rows.get(row_id)
        if row and row.state == "broken":
            return f"The row {row_id} does not start on {self.label}."
        # The rows of a preset share their ids with disabled rows of the profile.
        if row and row.state == "disabled" and not in_presets:
            return f"The row {row_id} is disabled on {self.label}."
        return None


def compare_running(old: Surface, new: Surface) -> Iterator[Change | Gap]:
    if isinstance(old.running, str) or isinstance(new.running, str):
        reasons = dict.fromkeys(side for side in (old.running, new.running) if isinstance(side, str))
        yield from (Gap("services, rows and tools", reason) for reason in reasons)
        return
    before = _Side(old.label, old.running, unshipped_with_dependencies(old, new))
    after = _Side(new.label, new.running, unshipped_with_dependencies(new, old))
    for side in (before, after):
        for preset, why in side.running.failed_presets.items():
            yield Gap(f"preset {preset}", f"{side.label} cannot mount it: {why}")
    yield from _services(before, after, old.declared_private | new.declared_private)
    yield from _rows(before, after)
    yield from _tools(before, after)


def _one_sided(before: _Side, after: _Side) -> tuple[tuple[Action, _Side, _Side], ...]:
    """The action, the side that has a thing, and the side that lacks it."""
    return ("removed", before, after), ("added", after, before)


def _services(before: _Side, after: _Side, private: frozenset[str]) -> Iterator[Change | Gap]:
    old, new = before.running.services, after.running.services
    for action, having, lacking in _one_sided(before, after):
        for name in having.running.services.keys() - lacking.running.services.keys():
            service = having.running.services[name]
            if reason := lacking.hides(service.row, service.module, in_presets=service.only_in_presets):
                yield Gap(f"service {name}", reason)
            else:
                alike = successors(name, new.keys() - old.keys()) if action == "removed" else ()
                yield Change(
                    subject="service", action=action, name=name, package=_package(service), successors=alike
                )
    for name in old.keys() & new.keys():
        package = _package(new[name])
        if old[name].only_in_presets != new[name].only_in_presets:
            detail = "now only inside agent presets" if new[name].only_in_presets else "now global"
            yield Change(subject="service", action="changed", name=name, package=package, detail=detail)
        holder = Change(subject="service-member", action="changed", name=name, package=package, owner=name)
        yield from member_changes(holder, old[name].members, new[name].members, private)


def _package(service: Service) -> str:
    return split_specifier(service.module)[0]


def _rows(before: _Side, after: _Side) -> Iterator[Change | Gap]:
    old, new = before.running.rows, after.running.rows
    for action, having, lacking in _one_sided(before, after):
        rows, others = having.running.rows, lacking.running.rows
        for name in rows.keys() - others.keys():
            twins = sorted(
                twin for twin in others.keys() - rows.keys() if others[twin].module == rows[name].module
            )
            moved_to = tuple(twins) if action == "removed" else ()
            yield Change(subject="row", action=action, name=name, detail=rows[name].module, moved_to=moved_to)
    for name in old.keys() & new.keys():
        if old[name].module != new[name].module:
            detail = f"{old[name].module} -> {new[name].module}"
            yield Change(subject="row", action="changed", name=name, detail=detail)
        if {old[name].state, new[name].state} == {"enabled", "disabled"}:
            yield Change(subject="row", action="changed", name=name, detail=f"now {new[name].state}")
        idle = next((side for side in (before, after) if side.running.rows[name].state != "enabled"), None)
        if idle:
            yield Gap(f"config of {name}", f"The row does not run on {idle.label}.")
        else:
            yield from _config_keys(name, old[name], new[name])


def _config_keys(row: str, old: Row, new: Row) -> Iterator[Change]:
    gone, added = _outermost(old, new), _outermost(new, old)
    for key in gone:
        alike = tuple(f"{row}.{other}" for other in successors(key, added))
        yield Change(subject="config-key", action="removed", name=f"{row}.{key}", owner=row, successors=alike)
    for key in added:
        yield Change(subject="config-key", action="added", name=f"{row}.{key}", owner=row)


def _outermost(having: Row, lacking: Row) -> list[str]:
    keys = set(having.config_keys) - set(lacking.config_keys)
    return [key for key in keys if key.rpartition(".")[0] not in keys]


def _tools(before: _Side, after: _Side) -> Iterator[Change | Gap]:
    old, new = before.running.tools, after.running.tools
    for action, having, lacking in _one_sided(before, after):
        for name in having.running.tools.keys() - lacking.running.tools.keys():
            presets = having.running.tools[name].keys()
            row_id = having.running.tool_rows.get(name, "")
            row = having.running.rows.get(row_id, Row(""))
            if reason := lacking.hides(row_id, row.module, in_presets=GLOBAL not in presets):
                yield Gap(f"tool {name}", reason)
            else:
                alike = successors(name, new.keys() - old.keys()) if action == "removed" else ()
                detail = GLOBAL if GLOBAL in presets else f"in {', '.join(sorted(presets))}"
                yield Change(subject="tool", action=action, name=name, detail=detail, successors=alike)
    for name in old.keys() & new.keys():
        yield from tool_changes(name, old[name], new[name], before.presets & after.presets)
