"""Choose the changes of a host that a report keeps, and tell which of them explain findings."""

from collections import defaultdict
from collections.abc import Iterable
from typing import get_args

from dshrig.diff.model import Change, Subject
from dshrig.reports.explain import causes_of, is_new_error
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
    removals = [change for change in changes if change.action == "removed"]
    plugins_by_message: dict[str, list[str]] = defaultdict(list)
    for plugin, found in findings:
        for finding in filter(is_new_error, found):
            plugins_by_message[finding.message].append(plugin)
    plugins: dict[Change, set[str]] = defaultdict(set)
    for message, names in plugins_by_message.items():
        words = {word.strip('".,:()') for word in message.split()}
        # A tripwire names a member outright, with no error of V8's to read it from.
        members = {change.name: change for change in removals if change.member and change.name in words}
        for cause in (*causes_of(message, removals), *members.values()):
            plugins[cause].update(names)
    return {cause: sorted(names) for cause, names in plugins.items()}
