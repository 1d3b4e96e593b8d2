import re
from collections.abc import Iterator

from dshrig.rules.case import Case
from dshrig.rules.rule import Problem, Rule
from dshrig.rules.wording import steady
from dshrig.trial.observation import Log

_EXCEPTION = re.compile(
    r"\b\w*Error: |is not (a function|a constructor|defined|iterable)"
    r"|Cannot (read|destructure) |without inject"
)
# A trial has no network, and whether such a message comes before the boot ends is chance.
_NO_NETWORK = re.compile(r"fetch failed|EAI_AGAIN|ENOTFOUND|ENETUNREACH|ECONNREFUSED|ETIMEDOUT")


def _compare(baseline: Case | None, target: Case) -> Iterator[Problem]:
    if not target.seen.settled or target.trial.damage or (baseline and not _ran(baseline)):
        return
    known = {_identity(log) for log in baseline.seen.logs} if baseline else set()
    # Other rules report these, and the host logs them too.
    faults = [unit.fault for unit in (*target.rows, *target.fibers)]
    faults += [attempt.rejected for attempt in target.rejections]
    for log in target.seen.logs:
        is_error = log.level == "error" or _EXCEPTION.search(log.message)
        is_told = any(fault and fault.message in log.message for fault in faults)
        is_new = _identity(log) not in known and not _NO_NETWORK.search(log.message)
        if is_error and is_new and not is_told and target.owns(log):
            yield Problem(
                subject=_identity(log),
                # Without a baseline, it may be what the plugin always says when it has no settings.
                severity="error" if baseline else "note",
                message=f"It logs an error and carries on: {_first_line(log)}",
                advice=f"Adapt the code that failed to {target.host_name}, or test for the feature first.",
                place=target.place(log),
            )


def _ran(case: Case) -> bool:
    return case.seen.settled and all(row.state in ("active", "disabled") for row in case.rows)


def _first_line(log: Log) -> str:
    return log.message.strip().partition("\n")[0]


def _identity(log: Log) -> str:
    return steady(_first_line(log))


RULE = Rule("logged-error", "It logs no error that it did not log on the baseline", compare=_compare)
