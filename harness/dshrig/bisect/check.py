"""What a bisection asks of each host, and how the answers are read."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field

from dshrig.bisect.model import Symptom
from dshrig.hosts.host import Host


@dataclass(frozen=True)
class Build:
    host: Host
    # The HOST that names this very build, today and tomorrow.
    spec: str


@dataclass(frozen=True)
class Reading:
    """What a check showed on one host."""

    # By a key that is equal for the same failure on any host.
    failures: Mapping[Hashable, Symptom] = field(default_factory=dict)
    # Why a failure may be missing from those.
    doubt: str | None = None
    # Of a profile or several plugins: by name, why a failure of that one may be missing.
    doubts: Mapping[str, str] = field(default_factory=dict, kw_only=True)


class Check(ABC):
    """Its methods raise Unavailable where the host cannot run it."""

    @abstractmethod
    def read(self, build: Build) -> Reading: ...

    @abstractmethod
    def command(self, good: Build, bad: Build) -> list[str]:
        """What the user types to see it fail."""

    def read_ends(self, good: Build, bad: Build) -> tuple[Reading, Reading]:
        """Called once, before `read`."""
        return self.read(good), self.read(bad)

    def may_hide(self, other: Symptom, followed: Symptom) -> bool:
        """Whether the one failure can keep the other from showing."""
        return other.rule == followed.rule

    def doubt(self, reading: Reading, followed: Symptom) -> str | None:
        """Why the followed failure may be missing from a reading."""
        return reading.doubt
