from collections.abc import Iterator

from dshrig.checks.case import Case
from dshrig.checks.causes import Cause, Remedy, quote
from dshrig.checks.load.invalid_config import is_config_fault
from dshrig.checks.rule import Problem, Rule, version
from dshrig.checks.wording import essence
from dshrig.trial.observation import Row, Unit


def _inspect(case: Case) -> Iterator[Problem]:
    # The rules for duplicates and tool schemas say these better.
    explained = {
        added.rejected.message
        for added in case.rejections
        if added.rejected and (added.held_by or added.kind == "tool")
    }
    units: list[Unit] = [*(row for row in case.rows if row.stage == "apply"), *case.fibers]
    for unit in units:
        is_row = isinstance(unit, Row)
        if not unit.fault or unit.fault.message in explained or (is_row and is_config_fault(unit.fault)):
            continue
        yield Problem(
            subject=essence(unit.fault),
            cause=Cause("throws", error=quote(unit.fault), nested=not is_row),
            remedy=Remedy("adapt", host=version(case)),
            place=case.fault_place(unit.fault, unit),
        )


RULE = Rule("apply-failed", "Each row and nested fiber starts without throwing", _inspect)
