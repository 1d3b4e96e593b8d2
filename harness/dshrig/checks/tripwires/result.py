"""What the tripwires watch, and what they saw."""

from msgspec import Struct

NAME = "tripwires"


class Removed(Struct, frozen=True, kw_only=True):
    # Such as `Session.events` or `settings.register`.
    name: str
    # A class that `module` exports, or a service where there is no module.
    owner: str
    module: str
    # Dotted where it lies in an object that the owner holds.
    member: str
    static: bool = False
    private: bool = False
    successors: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        return self.member.rpartition(".")[2]


class Read(Struct, frozen=True, kw_only=True):
    # Its index among the watched.
    wire: int
    # Relative to the profile.
    path: str
    line: int
    # From the start of the file, in UTF-16 units.
    offset: int
    at_load: bool = False


class Tripwires(Struct, frozen=True, kw_only=True):
    watched: tuple[Removed, ...]
    reads: tuple[Read, ...]
