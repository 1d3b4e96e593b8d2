"""The arguments are real, but a policy may say no and a provider may lack its service."""

from collections.abc import Iterator
from dataclasses import replace

from dshrig.checks.calls.errand import concerns
from dshrig.checks.calls.result import NAME, Calls, Errand, Step
from dshrig.checks.case import Case
from dshrig.checks.causes import Cause, Remedy, quote
from dshrig.checks.rule import Problem, Rule, version
from dshrig.checks.turn.result import Thrown, turn_of
from dshrig.checks.wording import ALWAYS_WRONG, NO_NETWORK, described, essence
from dshrig.trial.observation import Fault


def _inspect(case: Case) -> Iterator[Problem]:
    if not (errand := _errand_of(case)):
        return
    yield from _failures(case, [step for step in errand.steps if step.is_slip])
    if _must_end(case, errand):
        yield from _ending(case, errand)
    yield from (_throws(case, one) for one in _survived(case, errand) if ALWAYS_WRONG.search(described(one)))


def _compare(baseline: Case | None, target: Case) -> Iterator[Problem]:
    if not (baseline and (before := _errand_of(baseline)) and (after := _errand_of(target))):
        return
    lost = _worked(before) - _worked(after)
    worse = [step for step in after.steps if step.name in lost]
    yield from _failures(target, [step for step in worse if not step.is_slip])
    refusal = next(filter(target.owns, after.refusals), None)
    if refusal and (denied := [step.name for step in worse if step.outcome == "declined"]):
        yield Problem(
            subject=refusal.event,
            cause=Cause("refuses", name=denied[0], event=refusal.event),
            remedy=Remedy("check-decision", host=version(target)),
            place=target.place(refusal),
        )
    # A baseline whose turn ended early may not have got as far as that listener.
    if len(before.steps) >= len(after.steps) and not before.error:
        if not _must_end(target, after):
            yield from _ending(target, after)
        known = {essence(fault) for fault in before.thrown}
        for fault in _survived(target, after):
            if essence(fault) not in known and not ALWAYS_WRONG.search(described(fault)):
                yield _throws(target, fault)


def _errand_of(case: Case) -> Errand | None:
    calls = case.seen.stage(NAME, Calls)
    return calls.errand if calls and not case.boot.damage else None


def _on_empty_host(case: Case) -> Errand:
    """What fails there too may only have passed through the plugin's code."""
    return (case.boot.control.seen.stage(NAME, Calls) or Calls()).errand or Errand(steps=())


def _worked(errand: Errand) -> set[str]:
    return {step.name for step in errand.steps if step.outcome == "worked"}


def _failures(case: Case, steps: list[Step]) -> Iterator[Problem]:
    # Of the steps that fail for one cause, the first is to be named.
    for step in reversed(steps):
        if step.error and step.name in _worked(_on_empty_host(case)):
            yield from _blamed(case, step.error, Cause("fails", name=step.name, error=quote(step.error)))


def _must_end(case: Case, errand: Errand) -> bool:
    """Whether its turn failed by no plugin's choice."""
    return errand.error is not None and (errand.is_slip or not case.boot.owner(errand.error))


def _ending(case: Case, errand: Errand) -> Iterator[Problem]:
    if errand.error and not _on_empty_host(case).error:
        yield from _blamed(case, errand.error, Cause("ends-turn", error=quote(errand.error)))


def _blamed(case: Case, fault: Fault, cause: Cause) -> Iterator[Problem]:
    if case.owns(fault):
        yield _problem(case, fault, cause)
    # A patch or a changed value leaves no line in the error.
    elif concerns(case.plugin) and not case.boot.owner(fault):
        yield replace(_problem(case, fault, cause), subject=cause.kind, is_everyones=True)


def _survived(case: Case, errand: Errand) -> list[Thrown]:
    """What its listeners threw to no effect on the turn, and did not throw in the plain turn too."""
    turn = turn_of(case.seen)
    told = (errand.error, *(step.error for step in errand.steps), *(turn.thrown if turn else ()))
    known = {essence(fault) for fault in told if fault}
    own = filter(case.owns, errand.thrown)
    return [one for one in own if essence(one) not in known and not NO_NETWORK.search(one.message)]


def _throws(case: Case, fault: Thrown) -> Problem:
    return _problem(case, fault, Cause("listener-throws", event=fault.event, error=quote(fault)))


def _problem(case: Case, fault: Fault, cause: Cause) -> Problem:
    remedy = Remedy("adapt", host=version(case))
    return Problem(subject=essence(fault), cause=cause, remedy=remedy, place=case.place(fault))


RULE = Rule(
    "host-tool",
    "It still does its part when the host's own tools run",
    _inspect,
    _compare,
    stage=NAME,
    echoes=True,
)
