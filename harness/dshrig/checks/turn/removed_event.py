import functools
from collections.abc import Iterator

from dshrig.checks.case import Case
from dshrig.checks.causes import Cause, Remedy
from dshrig.checks.rule import Problem, Rule, version
from dshrig.checks.turn.result import NAME, turn_of
from dshrig.hosts.host import Host, HostPackage


def _compare(baseline: Case | None, target: Case) -> Iterator[Problem]:
    before, after = turn_of(baseline.seen) if baseline else None, turn_of(target.seen)
    if not (baseline and before and after) or after.outcome != "finished":
        return
    listeners = list(filter(target.owns, after.listeners))
    heard_before = {one.event for one in before.listeners if baseline.owns(one)} & set(before.events)
    heard = {one.event for one in listeners} & set(after.events)
    for listener in listeners:
        event = listener.event
        if event in heard or event not in heard_before:
            continue
        # A neighbour may have sent it, or the host may send it at another moment now.
        if _knows(target.boot.host, event) or not _knows(baseline.boot.host, event):
            continue
        nearest = [other for other in _beside(event, before.events) if other in after.events]
        stand_ins = sorted((heard - heard_before) | heard.intersection(nearest))
        yield Problem(
            subject=event,
            severity="note" if stand_ins else "error",
            cause=Cause("no-event", host=version(target), event=event),
            remedy=Remedy("none" if stand_ins else "replace-event", candidates=tuple(stand_ins or nearest)),
            place=target.place(listener),
            is_certain=not stand_ins,
        )


def _beside(event: str, events: tuple[str, ...]) -> list[str]:
    """The events of the same family that come right before and after it."""
    family = [other for other in events if other.partition("/")[0] == event.partition("/")[0]]
    index = family.index(event)
    return [other for other in family[max(index - 1, 0) : index + 2] if other != event]


def _knows(host: Host, event: str) -> bool:
    return any(_names(package, event) for package in host.own_packages.values())


@functools.cache
def _names(package: HostPackage, event: str) -> bool:
    literals = (f'"{event}"'.encode(), f"'{event}'".encode())
    return any(literal in code for code in package.code() for literal in literals)


RULE = Rule(
    "removed-event",
    "The target still has the events that it heard in the baseline's turn",
    compare=_compare,
    needs_baseline=True,
    stage=NAME,
)
