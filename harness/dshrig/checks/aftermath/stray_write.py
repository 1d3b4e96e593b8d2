from collections.abc import Iterator

from dshrig.checks.aftermath.result import NAME
from dshrig.checks.aftermath.share import left_by
from dshrig.checks.case import Case
from dshrig.checks.causes import Cause, Remedy
from dshrig.checks.rule import Problem, Rule

_MAX_LISTED = 3


def _inspect(case: Case) -> Iterator[Problem]:
    if writes := left_by(case).files:
        paths = tuple(dict.fromkeys(write.text for write in writes))
        yield Problem(
            subject="files",
            severity="note",
            cause=Cause("writes", names=paths[:_MAX_LISTED], more=len(paths[_MAX_LISTED:])),
            remedy=Remedy("use-home"),
            place=case.place(writes[0]),
        )


RULE = Rule("stray-write", "It writes only under DSH_HOME and the temp folder", _inspect, stage=NAME)
