"""What many runs, taken together, say about what was checked and what the hosts changed."""

from collections.abc import Iterable, Sequence

from dshrig.diff.model import Change
from dshrig.matrix.job import Outcome
from dshrig.reports.matrix import HostChanges
from dshrig.reports.model import Check

REUSED = "Trials that had been made before with the same inputs were reused. --rerun boots them again."
_NO_BASELINE = "it needs a baseline"


def joint_checks(checks: Iterable[Check]) -> list[Check]:
    """A check ran if no cell left it out. Every plugin's first host lacks a baseline, so that is no gap."""
    worst_first = sorted(
        checks, key=lambda one: (one.rule, one.reason == _NO_BASELINE, one.ran, one.reason or "")
    )
    joint: dict[str, Check] = {}
    for check in worst_first:
        joint.setdefault(check.rule, check)
    return list(joint.values())


def joint_isolation(lists: Sequence[list[str]]) -> list[str]:
    """Only what was in force on every worker."""
    return [phrase for phrase in (lists[0] if lists else []) if all(phrase in other for other in lists)]


def joint_changes(parts: Iterable[HostChanges], hosts: list[str]) -> list[HostChanges]:
    return sorted(_by_pair(parts), key=lambda one: (hosts.index(one.baseline), hosts.index(one.target)))


def joint_outcome(outcomes: Sequence[Outcome]) -> Outcome:
    """Without what they say of single plugins."""
    return Outcome(
        checks=joint_checks(check for one in outcomes for check in one.checks),
        isolation=joint_isolation([one.isolation for one in outcomes if one.isolation]),
        changes=_by_pair(changes for one in outcomes for changes in one.changes),
        reused=sum(one.reused for one in outcomes),
    )


def _by_pair(parts: Iterable[HostChanges]) -> list[HostChanges]:
    pairs: dict[tuple[str, str], dict[Change, None]] = {}
    for part in parts:
        if part.changes:
            pairs.setdefault((part.baseline, part.target), {}).update(dict.fromkeys(part.changes))
    return [HostChanges(baseline=old, target=new, changes=list(one)) for (old, new), one in pairs.items()]
