"""A scenario that did not run is never a pass."""

from collections.abc import Sequence

from dshrig.checks.calls.result import Calls, own_calls
from dshrig.checks.case import Case
from dshrig.checks.inquiry import Doubt, Inquiry
from dshrig.checks.scenarios.answers import answers_of, is_own
from dshrig.checks.scenarios.result import all_answers
from dshrig.config.model import Call
from dshrig.config.table import suggestion


def follow_up(inquiry: Inquiry) -> None:
    if not inquiry.config.scenarios:
        return
    target = inquiry.cases[-1]
    for case in inquiry.cases:
        for answer in all_answers(case.seen):
            if answer.skipped and is_own(case, answer):
                host = case.boot.host.version
                inquiry.doubt(Doubt("call-skipped", host, name=answer.call.label, quote=answer.skipped))
    for answer in answers_of(inquiry.cases[0]).values():
        # A fault, such as a lost tool, says more about the cause.
        if answer.call.id not in answers_of(target) and not inquiry.is_faulty(-1):
            inquiry.doubt(Doubt("call-not-run", target.boot.host.version, name=answer.call.label))
    everyone = [case for cases in inquiry.everyone for case in cases]
    claimed = {one.call.id for case in everyone for one in all_answers(case.seen) if is_own(case, one)}
    # One that never started may be the one that has it.
    may_have_it = not _started(inquiry.cases) or all(map(_started, inquiry.everyone))
    for call in inquiry.config.scenarios:
        if call.id not in claimed and (call.plugin == target.plugin.name if call.plugin else may_have_it):
            inquiry.doubt(_why_not(call, everyone))


def _started(cases: Sequence[Case]) -> bool:
    return any(one.seen.ending == "ready" and all(row.state == "active" for row in one.rows) for one in cases)


def _why_not(scenario: Call, cases: list[Case]) -> Doubt:
    for call in (scenario, *scenario.steps):
        for kind, name in call.surfaces:
            owner = call.plugin if call.kind != "turn" else None
            names = {one for case in cases if owner in (None, case.plugin.name) for one in _names(case, kind)}
            if name not in names:
                doubt, owners = ("call-not-its", (owner,)) if owner else ("call-of-nobody", ())
                return Doubt(doubt, plugins=owners, name=call.label, quote=suggestion(name, names))
    return Doubt("call-unreached", name=scenario.label)


def _names(case: Case, kind: str) -> list[str]:
    if kind == "preset":
        return [use.name for use in (own_calls(case) or Calls()).uses if use.kind == kind]
    return [added.name for added in case.contributions if added.kind == kind]
