"""Turn the findings that the user has accepted into notes."""

from collections.abc import Iterable
from dataclasses import replace

from dshrig.checks.causes import Remedy
from dshrig.checks.load import version_gate
from dshrig.checks.registry import Key
from dshrig.config.model import Config
from dshrig.gate.standing import Standing
from dshrig.reports.model import PluginResult
from dshrig.reports.sentences import message
from dshrig.reports.sources import source_file


def accepted(sides: list[Standing], config: Config) -> list[Standing]:
    """What shows on the baseline only is left alone: it is fixed, and its entry can go."""
    *baseline, target = sides
    plugin = target.case.plugin
    advice = {
        key: Remedy("accepted", place=config.place(entry.line), reason=entry.reason)
        for key, problem in target.problems.items()
        for entry in reversed(config.accepted)
        if entry.rule == key.rule
        # An entry may name the file that ran, or the one that the report shows.
        for file in (problem.place[0], source_file(plugin, *problem.place, problem.cause))
        if entry.covers(plugin.name, key.rule, file, message(key.rule, problem))
    }
    if any(key.rule == version_gate.RULE.id for key in advice):
        target = replace(target, case=replace(target.case, refusal=None))
    return [_as_notes(side, advice) for side in (*baseline, target)]


def _as_notes(seen: Standing, advice: dict[Key, Remedy]) -> Standing:
    notes = {
        key: replace(problem, severity="note", remedy=advice[key])
        for key, problem in seen.problems.items()
        if key in advice
    }
    return replace(seen, problems=seen.problems | notes)


def idle_acceptances(results: Iterable[PluginResult], config: Config | None) -> list[str]:
    findings = [
        (result.name, found.rule, file, found.message)
        for result in results
        for found in result.findings
        if found.seen_on != "baseline"
        for file in (found.file, found.built_file)
    ]
    return [
        f'The accepted "{entry.rule}" ({config.place(entry.line)}) matches no finding of this run. '
        "Correct the entry, or remove it."
        for entry in (config.accepted if config else ())
        if config and not any(entry.covers(*finding) for finding in findings)
    ]
