from collections.abc import Iterator

from dshrig.checks.aftermath.result import NAME
from dshrig.checks.aftermath.share import left_by
from dshrig.checks.case import Case
from dshrig.checks.rule import Problem, Rule
from dshrig.checks.wording import listed

_MAX_LISTED = 3


def _inspect(case: Case) -> Iterator[Problem]:
    if writes := left_by(case).files:
        paths = list(dict.fromkeys(write.text for write in writes))
        others = [f"{len(paths) - _MAX_LISTED} more"] if len(paths) > _MAX_LISTED else []
        yield Problem(
            subject="files",
            severity="note",
            message=f"It writes outside DSH_HOME: {listed([*paths[:_MAX_LISTED], *others])}",
            advice="Keep its state under DSH_HOME, where it is backed up and removed with the rest.",
            place=case.place(writes[0]),
        )


RULE = Rule("stray-write", "It writes only under DSH_HOME and the temp folder", _inspect, stage=NAME)
