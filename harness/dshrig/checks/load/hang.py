from collections.abc import Iterator

from dshrig.checks.case import Case
from dshrig.checks.causes import Cause, Remedy
from dshrig.checks.rule import Problem, Rule


def _inspect(case: Case) -> Iterator[Problem]:
    if case.seen.ending == "blocked" and case.owns(case.seen.ended_by):
        yield Problem(
            subject="blocked",
            cause=Cause("blocks", during=case.seen.during),
            remedy=Remedy("unblock"),
            place=case.place(case.seen.ended_by),
        )
    for row in case.rows if case.seen.ending == "stalled" else ():
        if row.state == "loading":
            yield Problem(
                subject=row.module,
                cause=Cause("stalls", row=row.id),
                remedy=Remedy("return"),
                place=case.place(row),
            )


RULE = Rule("hang", "It lets the host finish starting", _inspect)
