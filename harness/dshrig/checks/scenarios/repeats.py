"""Hold the target to the baseline's answers, once repeats have shown which of those are steady."""

from functools import partial

from dshrig.checks.case import Case
from dshrig.checks.inquiry import Doubt, Inquiry
from dshrig.checks.scenarios import scenario_changed
from dshrig.checks.scenarios.answers import answers_of
from dshrig.checks.scenarios.differences import Difference, differences
from dshrig.checks.scenarios.result import Answer

# An answer that is a coin toss looks like a steady change in one of 128 runs with this many trials a host.
_ENOUGH = 4
# Where the target varies, the baseline gets longer to show that it does too.
_MOST = 10


def follow_up(inquiry: Inquiry) -> None:
    *baselines, target = inquiry.cases
    if not _changes(baselines, [target]):
        return
    olds: list[Case] = []
    news: list[Case] = []
    for attempt in range(_MOST):
        old, new = inquiry.each(partial(inquiry.again, attempt=attempt), (0, 1))
        olds += [old] * bool(answers_of(old))
        news += [new] * bool(answers_of(new))
        runs, changes = min(len(olds), len(news)), _changes(olds, news)
        if runs < 2 and attempt >= _ENOUGH:
            inquiry.doubt(Doubt("answer-unconfirmed"))
            return
        kinds = {found.kind for _, all_found in changes for found in all_found}
        if runs > 1 and (kinds <= {"varies"} or (runs >= _ENOUGH and "sometimes" not in kinds)):
            break
    for answer, found in changes:
        problem = scenario_changed.problem(target, answer, found)
        is_steady = problem.severity != "error" or any(one.kind == "always" for one in found)
        inquiry.report(-1, scenario_changed.RULE, problem, is_steady=is_steady)


def _changes(olds: list[Case], news: list[Case]) -> list[tuple[Answer, list[Difference]]]:
    before, after = [answers_of(case) for case in olds], [answers_of(case) for case in news]
    changes = []
    for identity, answer in (after[0] if after else {}).items():
        old, new = ([run[identity] for run in side if identity in run] for side in (before, after))
        if old and not answer.call.expectation and (found := differences(old, new)):
            changes.append((answer, found))
    return changes
