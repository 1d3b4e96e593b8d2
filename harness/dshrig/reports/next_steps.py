"""What to do about a whole run. Each finding has its own advice; these say which of them matter."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from dshrig.reports import wording
from dshrig.reports.matrix import Cell, Matrix
from dshrig.reports.model import Check, HostSummary, PluginResult, Report

_FIX = 'Update these, or fix them as "Next:" says above:'
_REPEAT = "Find out why these fail only at times:"
_UNJUDGED = "Remove what kept these from being judged in full, as given above, and run again:"


@dataclass(frozen=True)
class Step:
    text: str
    # What it applies to, a line each.
    subjects: tuple[str, ...] = ()


def for_report(report: Report) -> list[Step]:
    plugins = wording.worst_first(report.plugins)
    steps = _gathered((_action(report, plugin), _with_first_error(plugin)) for plugin in plugins)
    return [*_decision(report), *_for_hosts(report.hosts), *steps, *_for_checks(report.checks)]


def for_matrix(matrix: Matrix) -> list[Step]:
    hosts: dict[tuple[str | None, str], list[str]] = {}
    for cell in matrix.cells:
        hosts.setdefault((_cell_action(cell), cell.plugin), []).append(cell.host)
    ranges = [
        ('Set "engines.dsh" to the hosts that work:', f"{plugin.name}  {plugin.engines}")
        for plugin in matrix.plugins
        if plugin.engines and set(plugin.declared_on) != set(plugin.works_on)
    ]
    cells = [(action, f"{plugin}  on {', '.join(names)}") for (action, plugin), names in hosts.items()]
    shards = [Step("Join this shard and the others with `dshrig merge`.")] if matrix.shard else []
    return [*shards, *_for_hosts(matrix.hosts), *_gathered([*ranges, *cells]), *_for_checks(matrix.checks)]


def _decision(report: Report) -> Iterator[Step]:
    if report.command != "gate" or not report.plugins:
        return
    if report.exit_code:
        yield Step(f"Stay on {report.baseline} for now.")
    else:
        yield Step(f"You can move to {report.target}, as far as was checked.")


def _action(report: Report, plugin: PluginResult) -> str | None:
    if plugin.verdict == "refused" and plugin.works_if_admitted:
        return f'Admit {report.target} in "engines.dsh" of these, which need no other change:'
    if plugin.verdict == "flaky":
        return _REPEAT
    if report.fails(plugin):
        return _FIX
    if plugin.verdict == "broken":
        return "Fix or remove these, which fail on both hosts:"
    return _UNJUDGED if plugin.verdict == "unknown" or plugin.doubt else None


def _cell_action(cell: Cell) -> str | None:
    if cell.works:
        return None
    if cell.verdict == "flaky":
        return _REPEAT
    return 'To support more hosts, fix these as "Next:" says above:' if cell.is_judged else _UNJUDGED


def _with_first_error(plugin: PluginResult) -> str:
    errors = wording.errors_first(plugin.errors)
    if not errors:
        return plugin.name
    more = f" (and {len(errors) - 1} more)" if errors[1:] else ""
    return f"{plugin.name}  {wording.place(errors[0]) or errors[0].rule}{more}"


def _for_hosts(hosts: list[HostSummary]) -> list[Step]:
    action = "Get these hosts to run, or name others, and run again:"
    return _gathered((action, host.name) for host in hosts if host.problem)


def _for_checks(checks: list[Check]) -> list[Step]:
    if all(check.ran for check in checks):
        return []
    return [Step('Mind the checks under "Not run": a fault of their kind would have gone unseen.')]


def _gathered(actions: Iterable[tuple[str | None, str]]) -> list[Step]:
    subjects: dict[str, list[str]] = {}
    for action, subject in actions:
        if action:
            subjects.setdefault(action, []).append(subject)
    return [Step(action, tuple(names)) for action, names in subjects.items()]
