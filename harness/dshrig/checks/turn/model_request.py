import re
from collections.abc import Iterator
from functools import lru_cache

from dshrig.checks.case import Case
from dshrig.checks.causes import Cause, Remedy
from dshrig.checks.rule import Problem, Rule, version
from dshrig.checks.turn.result import NAME, Addition, turn_of
from dshrig.checks.wording import steady

_EXCERPT_LENGTH = 60
_PROFILE_PATH = re.compile(r"<profile>[^\s'\")]*")


def _compare(baseline: Case | None, target: Case) -> Iterator[Problem]:
    before, after = turn_of(baseline.seen) if baseline else None, turn_of(target.seen)
    if not (baseline and before and after) or after.outcome != "finished" or _has_stopped(baseline, target):
        return
    old, new = list(filter(baseline.owns, before.additions)), list(filter(target.owns, after.additions))
    old_texts, sent = {_gist(added.text) for added in old}, _gist(after.sent)
    fresh = [added for added in new if added.kind != "tool" and _gist(added.text) not in old_texts]
    for added in old:
        namesakes = [one for one in new if added.name and (one.kind, one.name) == (added.kind, added.name)]
        if added.kind == "tool":
            if not namesakes and not _is_unregistered(added, baseline, target):
                yield _lost(added, baseline)
        elif _gist(added.text) in sent or any(_gist(one.text) == _gist(added.text) for one in new):
            continue
        elif successor := next(iter(namesakes), None) or _take_successor(added, old, fresh):
            yield Problem(
                subject=(_identity(added), "changed"),
                severity="note",
                cause=Cause(
                    "reworded",
                    what=added.kind,
                    name=added.name or _excerpt(added),
                    actual=_excerpt(successor),
                ),
                remedy=Remedy("review"),
                place=target.place(successor),
            )
        # What follows a tool call cannot be expected where the call did not run.
        elif after.tool_ran >= before.tool_ran and not _is_unregistered(added, baseline, target):
            yield _lost(added, baseline)


def _take_successor(lost: Addition, old: list[Addition], fresh: list[Addition]) -> Addition | None:
    """A new text that may stand for the lost one, as a plugin may use other means on another host."""
    taken = {(added.kind, added.name) for added in old if added.name}
    free = [added for added in fresh if (added.kind, added.name) not in taken]
    others = {added.frames[:1] for added in old} - {lost.frames[:1]}
    successor = next((added for added in free if added.frames[:1] not in others), None)
    if successor and successor.frames[:1] != lost.frames[:1]:
        fresh.remove(successor)
    return successor


def _has_stopped(baseline: Case, target: Case) -> bool:
    """Whether a part of it no longer starts, which other rules report."""

    def stopped(case: Case) -> int:
        return sum(unit.state == "failed" for unit in case.fibers) + sum(
            row.state not in ("active", "disabled") for row in case.rows
        )

    return target.left_out or stopped(target) > stopped(baseline)


def _is_unregistered(added: Addition, baseline: Case, target: Case) -> bool:
    """`lost-contribution` reports those."""

    def has(case: Case) -> bool:
        return any((one.kind, one.name) == (added.kind, added.name) for one in case.contributions)

    return has(baseline) and not has(target)


def _lost(added: Addition, baseline: Case) -> Problem:
    return Problem(
        subject=_identity(added),
        cause=Cause("lost", what=added.kind, name=added.name or _excerpt(added)),
        remedy=Remedy("trace", host=version(baseline)),
        place=baseline.place(added),
    )


def _identity(added: Addition) -> object:
    return added.kind, added.name or added.frames[:1]


def _excerpt(added: Addition) -> str:
    text = " ".join(added.text.split())
    return text if len(text) <= _EXCERPT_LENGTH else f"{text[:_EXCERPT_LENGTH]}..."


# Each plugin of a trial asks about the same long request.
@lru_cache
def _gist(text: str) -> str:
    return " ".join(steady(_PROFILE_PATH.sub("#", text)).split())


RULE = Rule(
    "model-request",
    "What it added to the model's request on the baseline still reaches the model",
    compare=_compare,
    needs_baseline=True,
    stage=NAME,
)
