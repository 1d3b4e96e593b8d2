"""The shape of a rule, and of what it finds."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from dshrig.checks.case import Case, Place
from dshrig.checks.causes import Cause, Remedy
from dshrig.plugins.plugin import Plugin


@dataclass(frozen=True, kw_only=True)
class Problem:
    # Equal for the same fault in another trial or on another host, however it is worded there.
    subject: object
    cause: Cause
    remedy: Remedy
    place: Place = (None, None)
    severity: Literal["error", "note"] = "error"
    # The other plugins without which it does not show.
    partners: tuple[Plugin, ...] = ()
    # Trials found the partners, and its cause does not name them.
    only_together: bool = False
    # Services or packages whose absence is the cause. It is no fault of the plugin if others owed them.
    lacking: tuple[str, ...] = ()
    # No neighbour, no chance and nothing else about the trial can be its cause.
    is_certain: bool = False
    # Faults that have the same one are the same fault on two hosts, wherever each shows.
    effect: str | None = None
    # Timing alone can bring it about in a healthy plugin, so unless it is steady it is nothing.
    may_be_chance: bool = False
    # Every plugin in the trial gets it, whoever is the cause, so only a trial apart counts.
    is_everyones: bool = False


@dataclass(frozen=True)
class Rule:
    id: str
    description: str
    # Judges a plugin on one host.
    inspect: Callable[[Case], Iterable[Problem]] | None = None
    # Judges the target (second) in the light of the baseline, which `check` does not have.
    compare: Callable[[Case | None, Case], Iterable[Problem]] | None = None
    needs_baseline: bool = False
    # The stage whose result it reads.
    stage: str | None = None
    # What it finds is often only the trace of another fault, so one error at a line is enough.
    echoes: bool = False


def version(case: Case) -> str:
    return case.boot.host.version
