from collections.abc import Iterator

from dshrig.checks.case import Case
from dshrig.checks.rule import Problem, Rule
from dshrig.checks.scenarios.answers import answers_of
from dshrig.checks.scenarios.result import INVALID_OUTPUT, NAME
from dshrig.checks.wording import described


def _inspect(case: Case) -> Iterator[Problem]:
    for answer in answers_of(case).values():
        if answer.code == INVALID_OUTPUT and answer.error:
            yield Problem(
                subject=answer.call.id,
                message=f"The {answer.call.label} breaks its own output schema: {described(answer.error)}",
                advice="The model gets this error in place of the value. Change the value or the schema.",
                place=case.place(answer),
            )


RULE = Rule(
    "scenario-output", "Each tool that a scenario calls keeps to its output schema", _inspect, stage=NAME
)
