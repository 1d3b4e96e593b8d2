from collections.abc import Iterator

from dshrig.checks.case import Case
from dshrig.checks.causes import Cause, Remedy, quote
from dshrig.checks.rule import Problem, Rule
from dshrig.checks.scenarios.answers import answers_of
from dshrig.checks.scenarios.result import INVALID_OUTPUT, NAME


def _inspect(case: Case) -> Iterator[Problem]:
    for answer in answers_of(case).values():
        if answer.code == INVALID_OUTPUT and answer.error:
            yield Problem(
                subject=answer.call.id,
                cause=Cause("breaks-schema", scenario=answer.call.label, error=quote(answer.error)),
                remedy=Remedy("change-output"),
                place=case.place(answer),
            )


RULE = Rule(
    "scenario-output", "Each tool that a scenario calls keeps to its output schema", _inspect, stage=NAME
)
