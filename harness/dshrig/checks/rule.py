"""The shape of a rule, and of what it finds."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from dshrig.checks.case import Case, Place
from dshrig.plugins.plugin import Plugin


@dataclass(frozen=True, kw_only=True)
class Problem:
    # Equal for the same fault in another trial or on another host, however it is worded there.
    subject: object
    message: str
    advice: str
    place: Place = (None, None)
    severity: Literal["error", "note"] = "error"
    # The other plugins without which it does not show.
    partners: tuple[Plugin, ...] = ()
    # Services or packages whose absence is the cause. It is no fault of the plugin if others owed them.
    lacking: tuple[str, ...] = ()
    # The source alone shows it, so nothing about the trial can be its cause.
    is_certain: bool = False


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
