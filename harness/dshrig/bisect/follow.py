"""Pick the failures to follow, and tell from a reading whether a host has one. Nothing here runs anything."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

from dshrig.base.errors import InputError
from dshrig.bisect.check import Check, Reading
from dshrig.bisect.model import Step, Symptom


@dataclass(frozen=True)
class Trail:
    check: Check
    key: Hashable
    bad_end: Reading

    @property
    def symptom(self) -> Symptom:
        return self.bad_end.failures[self.key]

    def step(self, host: str, reading: Reading) -> Step:
        if self.key in reading.failures:
            return Step(host, "bad")
        for key, other in reading.failures.items():
            # What showed beside it on the bad end is known not to hide it.
            if key not in self.bad_end.failures and self.check.may_hide(other, self.symptom):
                return Step(host, "skip", f"Another failure may hide it: {other}")
        doubt = self.check.doubt(reading, self.symptom)
        return Step(host, "skip", doubt) if doubt else Step(host, "good")


def step_on(trails: Sequence[Trail], host: str, reading: Reading) -> Step:
    """One failure makes a host bad, and it is good only if it is known to have none."""
    steps = (trail.step(host, reading) for trail in trails)
    return min(steps, key=lambda step: ("bad", "skip", "good").index(step.result))


def followed(failures: Mapping[Hashable, Symptom], wanted: str | None) -> list[Hashable]:
    """A profile is broken from its earliest failure on, and so is one of its plugins, given by name."""
    owned = [key for key, one in failures.items() if one.plugin and wanted in (None, one.plugin)]
    return owned or [choose(failures, wanted)]


def choose(failures: Mapping[Hashable, Symptom], wanted: str | None) -> Hashable:
    """By its number or by a part of its text. With neither, the first."""
    numbered = {str(number): key for number, key in enumerate(failures, start=1)}
    text = "1" if wanted is None else wanted.strip().casefold()
    if text.isdecimal():
        matches = [numbered[text]] if text in numbered else []
    else:
        matches = [key for key, symptom in failures.items() if text and text in str(symptom).casefold()]
    if len(matches) != 1:
        choices = " ".join(f"({number}) {failures[key]}" for number, key in numbered.items())
        raise InputError(
            f"--finding {wanted!r} matches {len(matches)} new findings. Give one's number: {choices}"
        )
    return matches[0]
