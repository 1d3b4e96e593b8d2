from collections.abc import Iterator

from dshrig.checks.case import Case
from dshrig.checks.causes import Cause, Remedy, quote
from dshrig.checks.rule import Problem, Rule
from dshrig.checks.wording import essence


def _inspect(case: Case) -> Iterator[Problem]:
    seen = case.seen
    if seen.ending == "ready":
        return
    # A failed row's error also surfaces as the reason for which the host stops.
    known = [unit.fault.message for unit in (*seen.rows, *seen.fibers) if unit.fault]
    for crash in seen.crashes:
        if case.owns(crash) and not any(message in crash.message for message in known):
            yield Problem(
                subject=essence(crash),
                cause=Cause("unhandled", error=quote(crash)),
                remedy=Remedy("catch"),
                place=case.place(crash),
            )
    if seen.ending in ("exited", "aborted") and case.owns(seen.ended_by):
        yield Problem(
            subject="exit",
            cause=Cause("exits", during=seen.during),
            remedy=Remedy("throw"),
            place=case.place(seen.ended_by),
        )


RULE = Rule("crash", "It neither crashes nor exits the host", _inspect)
