"""The hosts that a bisection moves through."""

from dataclasses import dataclass, field
from typing import Literal, Protocol

from dshrig.bisect.check import Build
from dshrig.bisect.model import Symptom
from dshrig.diff.model import Change


@dataclass(frozen=True, kw_only=True)
class Difference:
    # Shows all of it.
    command: list[str]
    changes: list[Change] = field(default_factory=list)
    patch: str = ""


class History(Protocol):
    over: Literal["releases", "commits"]
    # From the good end to the bad one.
    line: list[str]
    notes: list[str]

    def build(self, name: str) -> Build:
        """Raises Unavailable where it cannot be had."""

    def merged_lines(self, good: str, bad: str) -> list[list[str]]:
        """Where `bad` is a merge that follows `good`: each branch that it brings, from fork to tip."""

    def titles(self, names: list[str]) -> dict[str, str]: ...

    def difference(self, good: str, bad: str, symptom: Symptom) -> Difference: ...
