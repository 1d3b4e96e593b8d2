"""Group a matrix's errors by what is behind them, from their typed causes and the hosts' diff."""

from collections.abc import Iterator, Sequence
from typing import get_args

from msgspec.structs import replace

from dshrig.checks.causes import Cause, likely_removals
from dshrig.diff.model import Change, Subject
from dshrig.reports.explain import is_new_error
from dshrig.reports.matrix import Matrix, RootCause

# A change of the host, or a sort of thing with its name. With neither, only the rule is known.
_Root = tuple[Change | None, str, str]


def root_causes(matrix: Matrix) -> list[RootCause]:
    """What newer hosts break comes first, and the largest first. A plugin is under each of its causes."""
    diffs = {(step.baseline, step.target): step.changes for step in matrix.host_changes}
    traced: dict[tuple[Cause, str, str], list[_Root]] = {}
    groups: dict[tuple[bool, _Root, str], tuple[set[str], set[str], set[str]]] = {}
    for cell in (cell for cell in matrix.cells if cell.fails):
        for finding in (one for one in cell.findings if one.severity == "error"):
            is_new = bool(cell.compared_with) and is_new_error(finding)
            cause, baseline = finding.cause or Cause(""), cell.compared_with or "" if is_new else ""
            if (key := (cause, baseline, cell.host)) not in traced:
                traced[key] = _roots(cause, diffs.get((baseline, cell.host), []))
            for root in traced[key]:
                rule = "" if any(root) else finding.rule
                plugins, hosts, rules = groups.setdefault((is_new, root, rule), (set(), set(), set()))
                plugins.add(cell.plugin)
                hosts.add(cell.host)
                rules.add(finding.rule)
    found = [
        RootCause(
            is_new=is_new,
            change=change,
            what=what,
            name=name,
            rules=sorted(rules),
            hosts=[host for host in matrix.host_names if host in hosts],
            plugins=sorted(plugins),
        )
        for (is_new, (change, what, name), _), (plugins, hosts, rules) in groups.items()
    ]
    return sorted(found, key=lambda one: (not one.is_new, -len(one.plugins), one.name, one.rules))


def _roots(cause: Cause, changes: Sequence[Change]) -> list[_Root]:
    asked = list(_asked_for(cause))
    side = "browser-" if cause.in_browser else ""
    named = {(f"{side}{what}" if what != "slot" else what, name) for what, name in asked}
    found = likely_removals(cause, changes) or [one for one in changes if (one.subject, one.name) in named]
    # The diff lists a package's modules and exports too, which went with it.
    found = [one for one in found if one.subject == "package"] or found
    # What may take its place depends on the pair of hosts, and the change is the same.
    roots: list[_Root] = [
        (replace(one, successors=(), moved_to=()), one.subject, _name(one.name, one.module)) for one in found
    ]
    return roots or [(None, f"{side}{what}", name) for what, name in asked] or [(None, "", "")]


def _asked_for(cause: Cause) -> Iterator[tuple[str, str]]:
    """The parts of a host that the cause names. Those of the plugin itself are no one else's cause."""
    if cause.symbol:
        yield "export", _name(cause.symbol, cause.module)
    elif cause.member:
        yield "member", cause.member
    elif cause.module:
        yield "module", cause.module
    elif cause.services:
        yield from (("service", name) for name in cause.services)
    elif cause.slot and not cause.error:
        yield "slot", cause.slot
    elif cause.event and not cause.error:
        yield "event", cause.event
    elif cause.missing in ("row", "config-key"):
        yield cause.missing, ".".join(filter(None, (cause.row, cause.setting)))
    elif cause.what in get_args(Subject) and cause.missing:
        yield cause.what, cause.name


def _name(name: str, module: str) -> str:
    return f"{name} of {module}" if module and module != name else name
