"""The cells of a batch of plugins.

On each host, a plugin is gated against the oldest earlier one on which it works, or else on which a part
of it does. With neither, it is only checked. Plugins share their boots, and a clash is no finding.
"""

from collections.abc import Callable, Collection, Mapping, Sequence

from msgspec.structs import replace

from dshrig.base.errors import Unavailable
from dshrig.checks.load import version_gate
from dshrig.gate.asking import Answer
from dshrig.matrix.job import Outcome, Row
from dshrig.plugins.plugin import Plugin
from dshrig.reports.doubts import ran_beside
from dshrig.reports.explain import is_new_error
from dshrig.reports.matrix import Cell, CellVerdict, HostChanges
from dshrig.reports.model import Finding, PluginResult

# About the last of these hosts, in the light of the one before it.
Ask = Callable[[Sequence[str], Sequence[Plugin]], Answer]
# From a baseline or none, a host and the names of some plugins, to their cells.
Judge = Callable[[str | None, str, list[str]], Outcome]


def rows(ask: Ask, plugins: Sequence[Plugin], hosts: Sequence[str], wanted: Collection[str]) -> Outcome:
    """`hosts` are all that run, oldest first. Those not `wanted` are tried only in search of a baseline."""
    outcome = _rows(ask, plugins, hosts, wanted)
    if not (outcome.awaited and plugins[1:]):
        return outcome
    # Only another host may show who gives the service. What has run is not run again.
    _rows(ask, plugins, hosts, hosts)
    return _rows(ask, plugins, hosts, wanted)


def _rows(ask: Ask, plugins: Sequence[Plugin], hosts: Sequence[str], wanted: Collection[str]) -> Outcome:
    awaited: dict[str, set[str]] = {}
    provided: dict[str, set[str]] = {}

    def judge(baseline: str | None, host: str, group: list[str]) -> Outcome:
        try:
            answer = ask(
                [baseline, host] if baseline else [host], [one for one in plugins if one.name in group]
            )
        except Unavailable as error:
            return Outcome(cells=[unknown_cell(name, host, str(error)) for name in group])
        cells = []
        for plugin, result in answer.results.items():
            needed = sorted(one.name for one in answer.conclusion.needs.company(plugin) - {plugin})
            cells.append(cell_of(result, host, baseline, needed))
            for fault in answer.conclusion.standings[plugin][-1].faults.values():
                awaited.setdefault(plugin.name, set()).update(fault.lacking)
        for service, giver in (answer.conclusion.needs.offerers | answer.conclusion.needs.providers).items():
            provided.setdefault(giver.name, set()).add(service)
        changes = [HostChanges(baseline=baseline, target=host, changes=answer.changes)] if baseline else []
        partly = {result.name for result in answer.results.values() if _works_in_part(result)}
        return Outcome(cells=cells, checks=answer.checks, changes=changes, partly_working=partly)

    outcome = walk(_with_second_look(judge), [plugin.name for plugin in plugins], hosts, wanted)
    awaited = {name: lacking for name, lacking in awaited.items() if lacking}
    return replace(outcome, awaited=awaited, provided=provided)


def _with_second_look(judge: Judge) -> Judge:
    """A host with no verdict is no baseline. But where the plugin ran, it shows what a later one removed."""
    ran_on: dict[str, str | None] = {}

    def judged(baseline: str | None, host: str, group: list[str]) -> Outcome:
        outcome = judge(baseline, host, group)
        cells = {cell.plugin: cell for cell in outcome.cells}
        unproven = {name: ran_on[name] for name in cells if name in ran_on and cells[name].works}
        for older, names in _grouped({} if baseline else unproven).items():
            second = judge(older, host, names)
            cells |= {cell.plugin: _failing(cell) for cell in second.cells if any(map(_lacks, cell.findings))}
            outcome.changes.extend(second.changes)
        for name, cell in cells.items():
            if cell.verdict == "unknown" and any(not one.unused for one in cell.surfaces):
                ran_on.setdefault(name, host)
        return replace(outcome, cells=list(cells.values()))

    return judged


def _lacks(finding: Finding) -> bool:
    return is_new_error(finding) and not finding.flaky and bool(finding.cause and finding.cause.missing)


def _failing(cell: Cell) -> Cell:
    return cell if cell.verdict == "refused" else replace(cell, verdict="broken", reason=None)


def walk(judge: Judge, plugins: Sequence[str], hosts: Sequence[str], wanted: Collection[str]) -> Outcome:
    outcome = Outcome()
    baselines: dict[str, str | None] = dict.fromkeys(plugins)
    working: set[str] = set()
    for host in hosts[: max(map(hosts.index, wanted)) + 1]:
        tried = {name: one for name, one in baselines.items() if host in wanted or name not in working}
        for baseline, group in _grouped(tried).items():
            part = judge(baseline, host, group)
            outcome.cells.extend(part.cells)
            outcome.checks.extend(part.checks)
            outcome.changes.extend(part.changes)
            for cell in (cell for cell in part.cells if cell.plugin not in working):
                if cell.works or (not baseline and cell.plugin in part.partly_working):
                    baselines[cell.plugin] = host
            working |= {cell.plugin for cell in part.cells if cell.works}
    return outcome


def _works_in_part(result: PluginResult) -> bool:
    """Then it has something left to lose, which is worth comparing until a host suits it wholly."""
    is_sure = result.verdict == "broken" and not (result.doubt or result.never_loads)
    return is_sure and any(not surface.unused for surface in result.surfaces)


def unknown_cell(plugin: str, host: str, reason: str) -> Cell:
    return Cell(plugin=plugin, host=host, verdict="unknown", reason=reason)


def named_apart(rows: Sequence[Row]) -> list[Row]:
    """Cells go by their plugin's name, which two entries of a catalogue may share."""
    taken: set[str] = set()
    found = []
    for position, row in enumerate(rows, 1):
        own = row.support.name
        name = next(
            one for one in (own, f"{own} ({row.support.spec})", f"{own} ({position})") if one not in taken
        )
        taken.add(name)
        cells = [replace(cell, plugin=name) for cell in row.cells]
        found.append(Row(support=replace(row.support, name=name), cells=cells))
    return found


def _grouped(baselines: Mapping[str, str | None]) -> dict[str | None, list[str]]:
    return {host: [one for one in baselines if baselines[one] == host] for host in baselines.values()}


def cell_of(result: PluginResult, host: str, baseline: str | None, needed: Sequence[str] = ()) -> Cell:
    """A cell says how a plugin does on its host, where the gate says how that has changed."""
    errors = {finding.rule for finding in result.findings if finding.severity == "error"}
    verdict: CellVerdict = "refused" if version_gate.RULE.id in errors else "broken" if errors else "pass"
    return Cell(
        plugin=result.name,
        host=host,
        verdict=result.verdict if result.verdict in ("flaky", "unknown") else verdict,
        reason=result.reason or ran_beside(list(needed)),
        # A picture's path means nothing on another machine. The cell holds the picture itself.
        findings=[replace(one, screenshot=None) for one in result.findings if one.seen_on != "baseline"],
        compared_with=baseline,
        works_if_admitted=result.works_if_admitted,
        surfaces=result.surfaces,
        host_uses=result.host_uses,
        screenshot=result.screenshot,
    )
