"""What a bisection found. `Bisection` is the JSON report, field for field."""

from typing import Literal

from msgspec import Struct

from dshrig.bisect.search import Mark
from dshrig.checks.causes import Cause
from dshrig.diff.model import Change

FORMAT = 1


class Symptom(Struct, frozen=True, kw_only=True):
    """One way in which a check fails."""

    # Whose it is, where a profile or several plugins are followed.
    plugin: str | None = None
    # The other plugins without which it does not show.
    together_with: list[str] = []
    # A rule of the gate, a requirement's id or a test's name.
    rule: str
    message: str
    file: str | None = None
    line: int | None = None
    # A test or a requirement has none.
    cause: Cause | None = None

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part)
        owner = f"{' beside '.join([self.plugin, *self.together_with])}: " if self.plugin else ""
        return f"{owner}{self.rule}{f' at {place}' if place else ''}: {self.message}"


class Step(Struct, frozen=True):
    # A version in npm's spelling, or a whole commit id.
    host: str
    result: Mark
    # Why it was skipped.
    reason: str | None = None


class Bisection(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    over: Literal["releases", "commits"]
    last_good: str
    first_bad: str
    # The hosts that may have brought the break, oldest first: `first_bad`, and those skipped just before it.
    range: list[str]
    # The subject line of each commit named above.
    titles: dict[str, str]
    skipped: list[Step]
    # Every host tried, in that order.
    steps: list[Step]
    finding: Symptom
    # Of a profile or several plugins: those with a followed failure on `first_bad`.
    plugins: list[str] = []
    # All that is new on the bad end, as `--finding` numbers it from 1.
    findings: list[Symptom]
    # Between two releases, the changes that the finding names.
    changes: list[Change] = []
    # Between two commits, the part of `git diff` that bears on the finding.
    patch: str = ""
    # The commands that show the whole difference, and the failure on `first_bad`.
    diff_command: str
    reproduce: str
    notes: list[str]
