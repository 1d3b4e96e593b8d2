"""What rewritten code came to, in the order of each first time."""

from msgspec import Struct

from dshrig.trial.observation import Frame

NAME = "trace"


class Sighting(Struct, frozen=True, kw_only=True):
    file: int
    site: int
    # A sort of value. Or `absent` for a missing member, `match` and `other` for a test, `error` for a catch.
    saw: str
    # The missing member, the word that was tested, or the error's message.
    word: str = ""
    # What the object has in place of a missing member, and where that name lies now.
    holds: tuple[str, ...] = ()
    moved: str = ""
    # The object is of no class.
    is_data: bool = False
    # An error's class and place, or where the entry was registered that an element lies in.
    name: str = ""
    frames: tuple[Frame, ...] = ()


class Trace(Struct, frozen=True, kw_only=True):
    # Under the profile.
    files: tuple[str, ...]
    sightings: tuple[Sighting, ...]


class Traced(Struct, frozen=True, kw_only=True):
    """Its part in a stage's result: in its own for the host half, and in the browser's for the page."""

    trace: Trace
