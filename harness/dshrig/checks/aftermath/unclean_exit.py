from collections.abc import Iterator

from dshrig.checks.aftermath.result import NAME
from dshrig.checks.aftermath.share import left_by, yardstick
from dshrig.checks.case import Case
from dshrig.checks.causes import Cause, Remedy, quote
from dshrig.checks.rule import Problem, Rule, version


def _inspect(case: Case) -> Iterator[Problem]:
    for disposer in left_by(case).hung:
        yield Problem(
            subject=("hung", case.place(disposer)),
            cause=Cause("hangs"),
            remedy=Remedy("limit-wait"),
            place=case.place(disposer),
        )


def _compare(baseline: Case | None, target: Case) -> Iterator[Problem]:
    before, after = yardstick(baseline, target), left_by(target)
    known = {baseline.place(fault) for fault in before.thrown} if baseline and before else None
    for fault in after.thrown:
        place = target.place(fault)
        yield Problem(
            subject=("thrown", place),
            severity="error" if known is not None and place not in known else "note",
            cause=Cause("throws", error=quote(fault)),
            remedy=Remedy("adapt", host=version(target)),
            place=place,
        )
    for fault in after.unhandled:
        yield Problem(
            subject=("unhandled", target.place(fault)),
            # Whether it comes before the trial ends is chance.
            severity="note",
            cause=Cause("unhandled", error=quote(fault)),
            remedy=Remedy("dispose"),
            place=target.place(fault),
        )


RULE = Rule("unclean-exit", "Its disposers finish promptly, and do not throw", _inspect, _compare, stage=NAME)
