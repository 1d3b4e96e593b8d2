"""It takes several trials on each host, so `repeats.py` asks for its problems."""

from os.path import commonprefix

from dshrig.checks.case import Case
from dshrig.checks.causes import Cause, Changed, Remedy
from dshrig.checks.rule import Problem, Rule, version
from dshrig.checks.scenarios.differences import Difference
from dshrig.checks.scenarios.result import NAME, Answer, shown

_SHOWN = 3


def problem(case: Case, answer: Answer, found: list[Difference]) -> Problem:
    changed = list({one.path: one for one in found if one.kind != "varies"}.values())
    if not changed:
        paths = tuple(dict.fromkeys(one.path for one in found))
        return Problem(
            subject=answer.call.id,
            severity="note",
            cause=Cause("varies", scenario=answer.call.label, names=paths[:_SHOWN]),
            remedy=Remedy("expect"),
            place=case.place(answer),
        )
    parts = tuple(map(_part, changed[:_SHOWN]))
    return Problem(
        subject=answer.call.id,
        cause=Cause("differs", scenario=answer.call.label, changed=parts, more=len(changed[_SHOWN:])),
        remedy=Remedy("adapt", host=version(case)),
        place=case.fault_place(answer.error, answer),
    )


def _part(change: Difference) -> Changed:
    old, new = change.old, change.new
    # Only what differs, which a long answer would otherwise hide.
    if isinstance(old, dict) and isinstance(new, dict):
        lost, gained = [key for key in old if key not in new], [key for key in new if key not in old]
        return Changed(change.path, lost=shown(lost)[1:-1], gained=shown(gained)[1:-1])
    if isinstance(old, str) and isinstance(new, str):
        start = len(commonprefix([old, new])) - 60  # noqa: RUF071 (these are no paths)
        old, new = (f"...{text[start:]}" if start > 0 else text for text in (old, new))
    return Changed(change.path, shown(old), shown(new))


RULE = Rule(
    "scenario-changed",
    "Each scenario with no expectation answers as on the baseline",
    needs_baseline=True,
    stage=NAME,
)
