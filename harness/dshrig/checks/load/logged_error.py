import re
from collections.abc import Iterator

from dshrig.checks.aftermath.result import NAME as AFTERMATH
from dshrig.checks.calls.result import NAME as CALLS
from dshrig.checks.case import Case
from dshrig.checks.causes import Cause, Quote, Remedy
from dshrig.checks.rule import Problem, Rule, version
from dshrig.checks.wording import NO_NETWORK, steady
from dshrig.trial.observation import Log, Observation

_DEFECT = re.compile(
    r"\b(Type|Reference)Error\b|is not (a function|a constructor|defined|iterable)"
    r"|Cannot (read|destructure) |without inject"
)
_EXCEPTION = re.compile(rf"\b([A-Z]\w*)?Error( \[\w+\])?: |{_DEFECT.pattern}")


def _compare(baseline: Case | None, target: Case) -> Iterator[Problem]:
    if not target.seen.settled or target.boot.damage or (baseline and not has_run(baseline)):
        return
    known = [log for log in baseline.seen.logs if baseline.owns(log)] if baseline else []
    # Other rules report these, and the host logs them too.
    faults = [unit.fault for unit in (*target.rows, *target.fibers)]
    faults += [attempt.rejected for attempt in target.rejections]
    told = set[str]()
    for log in filter(target.owns, target.seen.logs):
        if not is_error(log) or any(fault and fault.message in log.message for fault in faults):
            continue
        # With nothing to compare, it may only be the answer to a made-up call.
        if log.during == CALLS and not baseline:
            continue
        is_old = _gist(log) in told or any(_is_same(old, log) for old in known)
        if is_old or (baseline and not _had_its_chance(baseline.seen, log)):
            continue
        told.add(_gist(log))
        yield Problem(
            # The place is steadier than the text, which may hold an id of any shape.
            subject=log.frames[:2] or _gist(log),
            # Without a baseline, it may be what the plugin always says when it has no settings.
            severity="error" if baseline else "note",
            cause=Cause("logs", error=Quote(_telling_line(log))),
            remedy=Remedy("adapt", host=version(target)),
            place=target.place(log),
        )


def has_run(case: Case) -> bool:
    """Whether all of the plugin ran, so that what it did not do there counts."""
    return case.seen.settled and all(row.state in ("active", "disabled") for row in case.rows)


def is_error(log: Log) -> bool:
    # Work that the disposal of the plugins cuts short may well complain.
    if log.during == AFTERMATH or NO_NETWORK.search(log.message):
        return False
    return log.level == "error" or bool(_EXCEPTION.search(log.message))


def _is_same(old: Log, new: Log) -> bool:
    """One statement may word its complaint anew each time, but a defect in the code is told by its text."""
    same_statement = bool(new.frames) and old.frames == new.frames and is_error(old)
    return _gist(old) == _gist(new) or (same_statement and not _DEFECT.search(new.message))


def _had_its_chance(baseline: Observation, log: Log) -> bool:
    """Whether the baseline got as far as the stage and the timer that led to this log."""
    if log.during and (log.during not in baseline.stages or log.during in baseline.stage_failures):
        return False
    return log.timer not in baseline.timers_at_last_stage


def _telling_line(log: Log) -> str:
    lines = log.message.strip().splitlines() or [""]
    return next(filter(_EXCEPTION.search, lines), lines[0]).strip()


def _gist(log: Log) -> str:
    return steady(_telling_line(log))


RULE = Rule(
    "logged-error", "It logs no error that it did not log on the baseline", compare=_compare, echoes=True
)
