from collections.abc import Iterator

from dshrig.checks.aftermath.result import NAME
from dshrig.checks.aftermath.share import left_by, yardstick
from dshrig.checks.case import Case
from dshrig.checks.causes import Cause, Remedy
from dshrig.checks.load import logged_error
from dshrig.checks.rule import Problem, Rule


def _compare(baseline: Case | None, target: Case) -> Iterator[Problem]:
    before, written = yardstick(baseline, target), left_by(target).stdout
    # An error that it prints is told once, as a logged error.
    logged = [log.frames for log in target.seen.logs if logged_error.is_error(log)]
    writes = [one for one in written if not any(one.frames[0] in frames for frames in logged)]
    if not writes:
        return
    waiting = baseline.seen.timers_at_last_stage if baseline else ()
    new = [one for one in writes if before and not before.stdout and one.timer not in waiting]
    first = (new or writes)[0]
    line = first.text.strip().partition("\n")[0]
    yield Problem(
        subject="stdout",
        severity="error" if new else "note",
        cause=Cause("prints", actual=line),
        remedy=Remedy("use-logger"),
        place=target.place(first),
    )


RULE = Rule("stdout-write", "It keeps stdout clean", compare=_compare, stage=NAME)
