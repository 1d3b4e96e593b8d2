"""What the browser rules share: one plugin's part in a visit to the web UI."""

from dataclasses import dataclass

from dshrig.checks.browser.result import NAME, Offer, Part, Visit
from dshrig.checks.case import Case, Place
from dshrig.trial.observation import Frame, Origin


@dataclass(frozen=True)
class Half:
    case: Case
    visit: Visit

    @property
    def parts(self) -> list[Part]:
        return [part for part in self.visit.parts if part.package == self.case.plugin.name]

    @property
    def main(self) -> Part | None:
        return next((part for part in self.parts if not part.nested), None)

    @property
    def offers(self) -> list[Offer]:
        return [one for one in self.visit.surfaces if self.wrote(one.frames)]

    @property
    def runs(self) -> bool:
        """Whether it started in a UI that came up, so that what it did and did not do there counts."""
        return not self.visit.failure and self.main is not None and self.main.state == "active"

    @property
    def is_stranded(self) -> bool:
        """Whether a row of its host half has failed, and its routes with it. Another rule says why."""
        return any(row.state in ("failed", "pending") for row in self.case.rows)

    @property
    def empty(self) -> Visit:
        """The same visit with no plugin."""
        return self.case.boot.control.seen.stage(NAME, Visit) or Visit(parts=())

    def wrote(self, frames: tuple[Frame, ...]) -> bool:
        return self.case.boot.author(frames) is self.case.plugin

    def took(self, step: str) -> bool:
        """Whether the visit came to that step. The first screen has no name."""
        return not step or step in self.visit.steps

    def place(self, frames: tuple[Frame, ...]) -> Place:
        """The innermost line of its own code, or else the line of package.json that declares the half."""
        file, line = self.case.place(Origin(frames=frames))
        return (file, line) if file else ("package.json", self.case.plugin.manifest_line("dsh", "client"))


def half_of(case: Case | None) -> Half | None:
    visit = case.seen.stage(NAME, Visit) if case else None
    return Half(case, visit) if case and visit else None


def running_half(case: Case | None) -> Half | None:
    half = half_of(case)
    return half if half and half.runs else None
