"""What the scenario rules share: one plugin's part in the answers of a trial."""

from dshrig.checks.case import Case
from dshrig.checks.scenarios.result import Answer, all_answers


def is_own(case: Case, answer: Answer) -> bool:
    call = answer.call
    return call.plugin == case.plugin.name if call.plugin else case.owns(answer)


def answers_of(case: Case) -> dict[str, Answer]:
    """By the id of the call."""
    return {one.call.id: one for one in all_answers(case.seen) if is_own(case, one) and not one.skipped}
