"""What a visit to the web UI showed. Frames lie in the plugins' bundles, and URLs are the host's paths."""

from typing import Literal

from msgspec import Struct

from dshrig.trial.observation import Fault, Frame, State

NAME = "browser"


class Part(Struct, frozen=True, kw_only=True):
    """A package's browser half, or a fiber that it started."""

    package: str
    nested: bool = False
    # Where a nested one was started.
    frames: tuple[Frame, ...] = ()
    state: State
    fault: Fault | None = None
    waiting_for: tuple[str, ...] = ()


class SlotUse(Struct, frozen=True, kw_only=True):
    slot: str
    # `filled`: it has an entry there. `missing`: it waits for a slot that nothing declares.
    state: Literal["filled", "missing"]
    # The entry's id or key, in a slot that takes several.
    entry: str = ""
    frames: tuple[Frame, ...] = ()


class PageError(Struct, frozen=True, kw_only=True):
    # `render`: a slot's entry threw, and the page dropped it. `logged`: it went to console.error.
    kind: Literal["uncaught", "render", "logged"]
    fault: Fault
    slot: str | None = None
    # Where the entry was registered, or the line was logged.
    frames: tuple[Frame, ...] = ()


class FailedRequest(Struct, frozen=True, kw_only=True):
    method: str
    path: str
    status: int
    answer: str = ""
    frames: tuple[Frame, ...] = ()


class Visit(Struct, frozen=True, kw_only=True):
    # Why the UI did not come up.
    failure: str | None = None
    parts: tuple[Part, ...]
    slots: tuple[SlotUse, ...] = ()
    errors: tuple[PageError, ...] = ()
    requests: tuple[FailedRequest, ...] = ()
    # A PNG, taken only where there may be something to report.
    screenshot: bytes | None = None
