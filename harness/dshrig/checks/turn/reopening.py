"""Reopen the conversations that plugins have left their mark on. An ordinary one costs no boot."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path

from dshrig.checks.case import Case
from dshrig.checks.inquiry import Doubt, Inquiry, Visit
from dshrig.checks.turn import conversation as rule
from dshrig.trial.observation import Observation

_MODULE = Path(__file__).resolve().with_name("reopen.mjs")
_TRIES = 2
_TARGET = -1


def follow_up(inquiry: Inquiry) -> None:
    baseline, target = inquiry.cases[0], inquiry.cases[_TARGET]
    if not (marked := list(filter(rule.may_have_spoiled, inquiry.cases))):
        return
    boots = [seen for case in inquiry.cases for seen in (case.seen, case.boot.control.seen)]
    refusal = _reopened(inquiry, _TARGET, boots)
    refused = [case for case in marked if refusal(case.seen)]
    hosts_refusal = refusal(baseline.boot.control.seen) if baseline is not target else None
    if hosts_refusal and baseline in refused:
        inquiry.report(_TARGET, rule.RULE, rule.not_carried_over(baseline, target, hosts_refusal))
    if any(not refusal(case.boot.control.seen) for case in refused):
        _try_apart(inquiry, carries_over=not hosts_refusal)


def _try_apart(inquiry: Inquiry, carries_over: bool) -> None:
    """On each host, with a conversation that no stranger had a part in."""
    sides = range(len(inquiry.cases))
    cases = inquiry.each(inquiry.apart, sides)

    def refusals(side: int) -> dict[Case, tuple[str | None, str | None]]:
        """Of this host's conversation and the baseline's: without the plugin, and with it."""
        marked = list(filter(rule.may_have_spoiled, cases[: side + 1]))
        without = _reopened(inquiry, side, [case.seen for case in marked])
        refused = [case for case in marked if without(case.seen)]
        beside = _reopened(inquiry, side, [case.seen for case in refused], with_plugin=True)
        return {case: (without(case.seen), beside(case.seen)) for case in refused}

    found = inquiry.each(refusals, sides)
    for side, case in enumerate(cases):
        without, beside = found[side].get(case, (None, None))
        if without:
            inquiry.report(side, rule.RULE, rule.unreadable(case, without, not beside))
    before, after = (found[side].get(cases[0], (None, None)) for side in (0, _TARGET))
    if carries_over and (worse := [new for old, new in zip(before, after, strict=True) if new and not old]):
        inquiry.report(_TARGET, rule.RULE, rule.left_behind(cases[0], cases[_TARGET], worse[0]))


def _reopened(
    inquiry: Inquiry, side: int, boots: Iterable[Observation], with_plugin: bool = False
) -> Callable[[Observation], str | None]:
    """What one host says to the conversation of each of these boots."""
    files = {found.id: found.files for seen in boots for found in rule.conversations_in(seen)}
    visit = Visit(rule.RULE.id, _MODULE, json.dumps([{"id": name, "files": files[name]} for name in files]))
    refusals: dict[str, str | None] = {}
    for attempt in range(_TRIES):
        if refusals.keys() != files.keys():
            seen = inquiry.visit(side, visit, attempt, with_plugin=with_plugin)
            refusals = seen.stage(visit.name, dict[str, str | None]) or {}
    if refusals.keys() != files.keys():
        inquiry.doubt(Doubt("stopped-reopening", inquiry.cases[side].boot.host.version))
    return lambda seen: next(
        filter(None, (refusals.get(one.id) for one in rule.conversations_in(seen))), None
    )
