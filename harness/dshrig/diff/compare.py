"""The changes between two surfaces. Nothing here runs anything."""

from collections.abc import Iterable
from typing import get_args

from dshrig.diff.compare_live import compare_events
from dshrig.diff.compare_packages import compare_packages
from dshrig.diff.compare_running import compare_running
from dshrig.diff.model import Action, Change, Gap, Subject
from dshrig.diff.surface import Surface

_ACTIONS, _SUBJECTS = get_args(Action), get_args(Subject)


def compare(old: Surface, new: Surface) -> tuple[list[Change], list[Gap]]:
    return in_order([*compare_packages(old, new), *compare_running(old, new), *compare_events(old, new)])


def in_order(found: Iterable[Change | Gap]) -> tuple[list[Change], list[Gap]]:
    unique = list(dict.fromkeys(found))
    changes = [change for change in unique if isinstance(change, Change)]
    gaps = [gap for gap in unique if isinstance(gap, Gap)]
    return sorted(changes, key=_rank), sorted(gaps, key=lambda gap: (gap.reason, gap.name))


def _rank(change: Change) -> tuple[int, int, str, str]:
    return _ACTIONS.index(change.action), _SUBJECTS.index(change.subject), change.module, change.name
