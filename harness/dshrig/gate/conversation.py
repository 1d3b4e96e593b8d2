"""Reopen the conversations that plugins have left their mark on. An ordinary one costs no boot."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from dshrig.base.parallel import parallel_map
from dshrig.checks import turn
from dshrig.checks.case import Case
from dshrig.checks.registry import Key
from dshrig.checks.rule import Problem
from dshrig.checks.turn import conversation as rule
from dshrig.gate.bench import Bench
from dshrig.gate.sighting import Sighting, Sightings
from dshrig.plugins.plugin import Plugin
from dshrig.trial.observation import Observation
from dshrig.trial.stage import Stage

_MODULE = Path(turn.__file__).with_name("reopen.mjs")
_TRIES = 2


class _NoAnswer(Exception):
    pass


class _Reopened:
    """What one host says to the conversations of some boots."""

    def __init__(self, bench: Bench, boots: Iterable[Observation], plugins: Iterable[Plugin] = ()) -> None:
        files = {found.id: found.files for seen in boots if (found := rule.conversation_in(seen))}
        settings = [{"id": name, "files": content} for name, content in files.items()]
        stage = Stage(name="conversation", order=0, module=_MODULE, settings=settings)
        self._refusals: dict[str, str | None] = {}
        for _ in range(_TRIES):
            if self._refusals.keys() != files.keys():
                self._refusals = bench.visit(plugins, stage).stage(stage.name, dict[str, str | None]) or {}
        if self._refusals.keys() != files.keys():
            raise _NoAnswer(f"DSH {bench.host.version} stopped while it was reopening a conversation.")

    def refusal(self, seen: Observation) -> str | None:
        found = rule.conversation_in(seen)
        return self._refusals[found.id] if found else None


def with_conversations(benches: Sequence[Bench], sides: Sequence[Sightings]) -> list[Sightings]:
    """Each host's sightings, the target's last, with what reopening shows."""
    marked = [seen.case for side in sides for seen in side.values() if rule.may_have_spoiled(seen.case)]
    result = [dict(side) for side in sides]
    if not marked:
        return result
    target = result[-1]
    try:
        boots = [*(case.seen for case in marked), *(bench.control.seen for bench in benches)]
        first = _Reopened(benches[-1], boots)
    except _NoAnswer as error:
        target |= {case.plugin: _doubted(target[case.plugin], error) for case in marked}
        return result
    refused = [case for case in marked if first.refusal(case.seen)]
    suspects = {case.plugin for case in refused if not first.refusal(case.trial.control.seen)}
    hosts_refusal = first.refusal(benches[0].control.seen) if benches[1:] else None
    for case in refused:
        if hosts_refusal and case.trial.host is benches[0].host:
            seen = target[case.plugin]
            target[case.plugin] = _adding(seen, [rule.not_carried_over(case, seen.case, hosts_refusal)])

    def try_apart(plugin: Plugin) -> None:
        try:
            for side, problems in zip(result, _problems(benches, plugin, not hosts_refusal), strict=True):
                side[plugin] = _adding(side[plugin], problems)
        except _NoAnswer as error:
            target[plugin] = _doubted(target[plugin], error)

    parallel_map(try_apart, list(suspects))
    return result


def _problems(benches: Sequence[Bench], plugin: Plugin, carries_over: bool) -> list[list[Problem]]:
    """On each host, from a conversation that no stranger had a part in."""
    cases = [bench.case(plugin, bench.trial(bench.with_needs([plugin]))) for bench in benches]
    marked = [case for case in cases if rule.may_have_spoiled(case)]

    def refusals(index: int) -> dict[Case, tuple[str | None, str | None]]:
        """Of this host's conversation and the baseline's: without the plugin, and with it."""
        bench, mine = benches[index], [case for case in marked if case in cases[: index + 1]]
        without = _Reopened(bench, [case.seen for case in mine])
        refused = [case for case in mine if without.refusal(case.seen)]
        beside = _Reopened(bench, [case.seen for case in refused], cases[index].trial.plugins)
        return {case: (without.refusal(case.seen), beside.refusal(case.seen)) for case in refused}

    found = parallel_map(refusals, range(len(benches)))
    problems: list[list[Problem]] = []
    for case, refused in zip(cases, found, strict=True):
        without, beside = refused.get(case, (None, None))
        problems.append([rule.unreadable(case, without, not beside)] if without else [])
    if cases[1:] and carries_over:
        before, after = (refused.get(cases[0], (None, None)) for refused in found)
        if worse := next((new for old, new in zip(before, after, strict=True) if new and not old), None):
            problems[-1].append(rule.left_behind(cases[0], cases[1], worse))
    return problems


def _adding(seen: Sighting, problems: list[Problem]) -> Sighting:
    keyed = {Key(rule.RULE.id, problem.subject): problem for problem in problems}
    return replace(seen, problems=seen.problems | keyed)


def _doubted(seen: Sighting, error: _NoAnswer) -> Sighting:
    return replace(seen, doubt=seen.doubt or str(error))
