from collections.abc import Iterator

from dshrig.checks.aftermath.result import NAME, Aftermath, Started
from dshrig.checks.aftermath.share import left_by, yardstick
from dshrig.checks.case import Case
from dshrig.checks.causes import Cause, Remedy
from dshrig.checks.rule import Problem, Rule

# Whether one of these is still there can depend on how long the trial took.
_ENDS_BY_ITSELF = ("timer", "connection", "process", "worker")


def _compare(baseline: Case | None, target: Case) -> Iterator[Problem]:
    before, after = yardstick(baseline, target), left_by(target)
    # What a failed disposer leaves is part of that fault.
    if after.hung or after.thrown:
        return
    for thing in after.started:
        is_new = baseline and before and _is_new(thing, before, baseline, target)
        if thing.fate == "left" and (is_new or not thing.is_spent):
            yield Problem(
                subject=(thing.kind, target.place(thing)),
                severity="error" if is_new else "note",
                cause=Cause("outlives", what=thing.kind, name=thing.detail),
                remedy=Remedy("dispose"),
                place=target.place(thing),
            )


def _is_new(thing: Started, before: Aftermath, baseline: Case, target: Case) -> bool:
    alike = [old for old in before.started if old.kind == thing.kind]
    fates = {old.fate for old in alike if baseline.place(old) == target.place(thing)}
    if fates:
        return "left" not in fates and ("released" in fates or thing.kind not in _ENDS_BY_ITSELF)
    # The baseline may have been about to start it, or leak the same from another line.
    is_waiting = thing.timer in baseline.seen.timers_at_last_stage
    return thing.kind != "timer" and not is_waiting and all(old.fate != "left" for old in alike)


RULE = Rule("leftover", "No process, port or timer outlives its disposal", compare=_compare, stage=NAME)
