from collections.abc import Iterator
from typing import Literal

from dshrig.checks.case import Case
from dshrig.checks.causes import Cause, Remedy, quote
from dshrig.checks.load.second_copy import usurpers
from dshrig.checks.rule import Problem, Rule, version
from dshrig.checks.turn.result import NAME, Thrown, Turn, turn_of
from dshrig.checks.wording import ALWAYS_WRONG, described, essence
from dshrig.trial.observation import Fault

# Finding ids are hashed from these. They are never shown.
_SUBJECTS = {"turn": "A turn does not finish", "call": "A harmless tool call fails"}


def _inspect(case: Case) -> Iterator[Problem]:
    if not (turn := turn_of(case.seen)):
        return
    if turn.error and turn.outcome in ("failed", "stalled"):
        yield from _blamed(case, turn, turn.error, "turn")
    if turn.tool_error:
        yield from _blamed(case, turn, turn.tool_error, "call")
    yield from (_listener_throws(one, case, "error") for one in _survived(turn, case) if _always_throws(one))


def _blamed(case: Case, turn: Turn, fault: Fault, what: str) -> Iterator[Problem]:
    is_hosts = not case.boot.owner(fault) and not case.boot.damage
    if case.owns(fault):
        yield Problem(
            subject=essence(fault),
            cause=Cause("throws", what=what, error=quote(fault)),
            remedy=Remedy("adapt", host=version(case)),
            place=case.place(fault),
        )
    elif is_hosts and usurpers(case):
        yield Problem(
            subject=_SUBJECTS[what],
            cause=Cause("second-copy", what=what, error=quote(fault)),
            remedy=Remedy("make-peer"),
            place=("package.json", case.plugin.manifest_line("dependencies")),
        )
    elif is_hosts and (dropped := next(filter(case.owns, turn.dropped), None)):
        yield Problem(
            subject=_SUBJECTS[what],
            cause=Cause("drops", what=what, event=dropped.event, error=quote(fault)),
            remedy=Remedy("pass-on"),
            place=case.place(dropped),
        )
    # The host checks an event as it stores it, when its writer has left the stack.
    elif is_hosts and case.accused and (writing := next(filter(case.owns, turn.writings), None)):
        yield Problem(
            subject=_SUBJECTS[what],
            cause=Cause("bad-write", what=what, error=quote(fault)),
            remedy=Remedy("check-write", host=version(case)),
            place=case.place(writing),
        )


def _compare(baseline: Case | None, target: Case) -> Iterator[Problem]:
    if not (turn := turn_of(target.seen)):
        return
    before = turn_of(baseline.seen) if baseline else None
    # A baseline whose turn ended early may not have got as far as that listener.
    is_comparable = before is not None and before.outcome == "finished"
    known = {essence(fault) for fault in before.thrown} if before else set()
    for fault in (one for one in _survived(turn, target) if not _always_throws(one)):
        yield _listener_throws(
            fault, target, "error" if is_comparable and essence(fault) not in known else "note"
        )
    if before and before.tool_ran and before.outcome == "finished" and not turn.tool_ran:
        for refusal in filter(target.owns, turn.refusals):
            yield Problem(
                subject=refusal.event,
                cause=Cause("refuses", event=refusal.event),
                remedy=Remedy("check-decision", host=version(target)),
                place=target.place(refusal),
            )
    if turn.outcome == "no-model":
        yield Problem(
            subject=turn.outcome,
            severity="note",
            cause=Cause("no-model"),
            remedy=Remedy("keep-provider"),
        )


def _survived(turn: Turn, case: Case) -> list[Thrown]:
    """What its listeners threw and the host carried on from."""
    fatal = {essence(fault) for fault in (turn.error, turn.tool_error) if fault}
    return [fault for fault in turn.thrown if case.owns(fault) and essence(fault) not in fatal]


def _always_throws(fault: Thrown) -> bool:
    return bool(ALWAYS_WRONG.search(described(fault)))


def _listener_throws(fault: Thrown, case: Case, severity: Literal["error", "note"]) -> Problem:
    return Problem(
        subject=essence(fault),
        severity=severity,
        cause=Cause("listener-throws", event=fault.event, error=quote(fault)),
        remedy=Remedy("adapt-listener", host=version(case)),
        place=case.place(fault),
    )


RULE = Rule("turn-failed", "A turn with a tool call finishes", _inspect, _compare, stage=NAME)
