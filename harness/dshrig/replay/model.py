"""What a run of a suite found. `SuiteReport` is the JSON report, field for field."""

from typing import Literal, TypeAlias

from msgspec import Struct

from dshrig.seams.basics import Json

# Raised when a field is removed or changes its meaning.
FORMAT = 1

Result: TypeAlias = Literal["pass", "fail", "skip"]


class Requirement(Struct, frozen=True, kw_only=True):
    id: str
    statement: str
    source: str
    # 1 for what the original design asks, 2 for what dshrig adds.
    tier: Literal[1, 2] = 1
    # The ids of requirements without which this one cannot be judged.
    needs: tuple[str, ...] = ()


class Checked(Requirement, frozen=True, kw_only=True):
    result: Result
    # Why it failed or was skipped.
    message: str = ""
    actual: str | None = None
    expected: str | None = None
    observed: dict[str, Json] = {}
    seconds: float = 0
    # The command that runs this requirement alone.
    repeat: str = ""
    # It failed, and the expected-failures file lists it.
    tolerated: bool = False


class BadEntry(Struct, frozen=True):
    """A line of the expected-failures file that has to go."""

    id: str
    kind: Literal["stale", "unknown"]
    line: int

    @property
    def advice(self) -> str:
        if self.kind == "stale":
            return f"It passes. Remove it from line {self.line} of the expected failures."
        return f"No requirement has this id. Correct line {self.line} of the expected failures; see --list."


class SuiteReport(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    suite: str
    # What was checked, such as `DSH 0.1.2-rc.1 (pypi)`.
    subject: str
    requirements: tuple[Checked, ...]
    # A failure in the second tier fails the run too.
    strict: bool = False
    bad_entries: tuple[BadEntry, ...] = ()
    # Why the run could not be finished, or checked nothing.
    problem: str | None = None
    seconds: float = 0

    def having(self, result: Result, *, tolerated: bool = False) -> list[Checked]:
        return [one for one in self.requirements if (one.result, one.tolerated) == (result, tolerated)]

    def fails_on(self, one: Checked) -> bool:
        return one.result == "fail" and not one.tolerated and (self.strict or one.tier == 1)

    @property
    def exit_code(self) -> int:
        if any(map(self.fails_on, self.requirements)):
            return 1
        if self.problem:
            return 3
        return 1 if self.bad_entries else 0
