from collections.abc import Iterator

from dshrig.checks.case import Case
from dshrig.checks.rule import Problem, Rule
from dshrig.checks.wording import moment

_IF_ONLY_SLOW = "If it is only slow, raise --timeout."


def _inspect(case: Case) -> Iterator[Problem]:
    if case.seen.ending == "blocked" and case.owns(case.seen.ended_by):
        yield Problem(
            subject="blocked",
            message=f"It blocks the host's only thread {moment(case.seen)}.",
            advice=f"End the loop, or move the work off the start-up path. {_IF_ONLY_SLOW}",
            place=case.place(case.seen.ended_by),
        )
    for row in case.rows if case.seen.ending == "stalled" else ():
        if row.state == "loading":
            yield Problem(
                subject=row.module,
                message=f'Row "{row.id}" never finishes starting, and the host waits for it.',
                advice=f"Let `apply` return, and do the waiting in the background. {_IF_ONLY_SLOW}",
                place=case.place(row),
            )


RULE = Rule("hang", "It lets the host finish starting", _inspect)
