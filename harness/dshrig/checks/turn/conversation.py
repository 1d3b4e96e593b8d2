"""Whether a conversation can be reopened. `reopening.py` makes the boots that this takes."""

import re

from dshrig.checks.calls.result import NAME as CALLS
from dshrig.checks.calls.result import Calls
from dshrig.checks.case import Boot, Case, Place
from dshrig.checks.causes import Cause, Quote, Remedy
from dshrig.checks.rule import Problem, Rule, version
from dshrig.checks.turn.result import NAME, Act, Conversation, turn_of
from dshrig.trial.observation import Observation

# The shape of a message says all that is particular about it.
_MESSAGES = ("agent/inbox/spliced", "user/message")
_WHEREABOUTS = re.compile(r'\s*\(raw log: [^)]*\)|\s*"?session-[0-9a-f-]{36}"?')


def conversations_in(seen: Observation) -> list[Conversation]:
    """The turn's, and those of the calls that hold anything else."""
    turn = turn_of(seen)
    if not (turn and (first := turn.conversation)):
        return []
    calls = seen.stage(CALLS, Calls) or Calls()
    return [first, *(one for one in calls.conversations if one.shapes - first.shapes)]


def is_unusual(boot: Boot) -> bool:
    """Whether its conversations hold something that the empty host's does not."""
    written, plain = conversations_in(boot.seen), conversations_in(boot.control.seen)
    if not (written and plain):
        return False
    has_new_shape = any(one.shapes.difference(*(other.shapes for other in plain)) for one in written)
    return has_new_shape or any(act.event not in _MESSAGES for act in _writings(boot))


def _writings(boot: Boot) -> list[Act]:
    stages = (turn_of(boot.seen), boot.seen.stage(CALLS, Calls))
    return [act for stage in stages if stage for act in stage.writings]


def may_have_spoiled(case: Case) -> bool:
    authors = {case.boot.owner(act) for act in _writings(case.boot)} - {None}
    return is_unusual(case.boot) and (case.plugin in authors or not authors)


def unreadable(case: Case, refusal: str, opens_with_plugin: bool) -> Problem:
    return Problem(
        subject="own",
        cause=Cause("needs-plugin" if opens_with_plugin else "unreadable", error=_plain(refusal)),
        remedy=Remedy("own-storage"),
        place=_place(case, refusal),
    )


def left_behind(baseline: Case, target: Case, refusal: str) -> Problem:
    return Problem(
        subject="upgrade",
        cause=Cause("left-behind", host=version(target), baseline=version(baseline), error=_plain(refusal)),
        remedy=Remedy("export-and-change"),
        place=_place(baseline, refusal),
    )


def not_carried_over(baseline: Case, target: Case, refusal: str) -> Problem:
    return Problem(
        subject="host",
        severity="note",
        cause=Cause(
            "not-carried-over", host=version(target), baseline=version(baseline), error=_plain(refusal)
        ),
        remedy=Remedy("export"),
    )


def _place(case: Case, refusal: str) -> Place:
    own = list(filter(case.owns, _writings(case.boot)))
    named = [act for act in own if act.event in refusal]
    return case.place(next(iter(named or own), None))


def _plain(refusal: str) -> Quote:
    return Quote(" ".join(_WHEREABOUTS.sub("", refusal).split()))


RULE = Rule("conversation", "A conversation reopens on the target, and without the plugin", stage=NAME)
