from collections.abc import Iterator

from dshrig.checks.aftermath.result import NAME
from dshrig.checks.aftermath.share import left_by, yardstick
from dshrig.checks.case import Case
from dshrig.checks.rule import Problem, Rule
from dshrig.checks.wording import described


def _inspect(case: Case) -> Iterator[Problem]:
    for disposer in left_by(case).hung:
        yield Problem(
            subject=("hung", case.place(disposer)),
            message="A disposer does not finish within 5 s, so the host has to force its exit, "
            "and the plugin cannot be reloaded.",
            advice="Put a time limit on what the disposer waits for.",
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
            message=f"A disposer throws, and the rest of its clean-up is skipped: {described(fault)}",
            advice=f"Adapt this code to {target.host_name}, or catch the error.",
            place=place,
        )
    for fault in after.unhandled:
        yield Problem(
            subject=("unhandled", target.place(fault)),
            # Whether it comes before the trial ends is chance.
            severity="note",
            message=f"Once disposed of, it leaves an error unhandled: {described(fault)}",
            advice="Stop its background work in a disposer: the host treats an unhandled error as fatal.",
            place=target.place(fault),
        )


RULE = Rule("unclean-exit", "Its disposers finish promptly, and do not throw", _inspect, _compare, stage=NAME)
