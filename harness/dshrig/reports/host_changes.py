"""Choose the changes of a host that a report keeps, and tell which of them explain findings."""

from collections import defaultdict
from collections.abc import Iterable
from typing import get_args

from dshrig.checks.causes import Cause, likely_removals
from dshrig.diff.model import Change, Subject
from dshrig.reports.explain import cause_of, is_new_error
from dshrig.reports.model import Finding

MAX_KEPT = 1000

# Findings, by the name of their plugin.
Named = Iterable[tuple[str, list[Finding]]]


def kept_changes(changes: list[Change], findings: Named) -> list[Change]:
    """What can break a plugin: first what did, then the rest from the widest to the narrowest."""
    causes = plugins_by_cause(changes, findings)
    rest = [change for change in changes if change.action != "added" and not change.private]
    rest.sort(key=lambda change: get_args(Subject).index(change.subject))
    return list(dict.fromkeys([*causes, *rest]))[:MAX_KEPT]


def plugins_by_cause(changes: list[Change], findings: Named) -> dict[Change, list[str]]:
    sufferers: dict[Cause, list[str]] = defaultdict(list)
    for plugin, found in findings:
        for finding in filter(is_new_error, found):
            sufferers[cause_of(finding)].append(plugin)
    plugins: dict[Change, set[str]] = defaultdict(set)
    for cause, names in sufferers.items():
        for removal in likely_removals(cause, changes):
            plugins[removal].update(names)
    return {removal: sorted(names) for removal, names in plugins.items()}
