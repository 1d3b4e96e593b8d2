"""What many runs, taken together, say about what was checked and what the hosts changed."""

from collections.abc import Iterable, Sequence

from dshrig.diff.model import Change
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
    pairs: dict[tuple[int, int], dict[Change, None]] = {}
    for part in parts:
        if part.changes:
            pair = hosts.index(part.baseline), hosts.index(part.target)
            pairs.setdefault(pair, {}).update(dict.fromkeys(part.changes))
    return [
        HostChanges(baseline=hosts[baseline], target=hosts[target], changes=list(changes))
        for (baseline, target), changes in sorted(pairs.items())
    ]
