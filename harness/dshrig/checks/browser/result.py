"""What a visit to the web UI showed. Frames lie in the plugins' bundles, and URLs are the host's paths."""

from typing import Literal

from msgspec import Struct

from dshrig.trial.observation import Fault, Frame, Origin, State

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
    state: Literal["filled", "missing", "rejected"]
    # Why the slot did not take the entry.
    error: str = ""
    # The entry's id or key, in a slot that takes several.
    entry: str = ""
    frames: tuple[Frame, ...] = ()
    # The other entries of that id. One with no frames is the host's, which this one takes the place of.
    rivals: tuple[Origin, ...] = ()


class PageProperty(Struct, frozen=True, kw_only=True):
    """A custom property of CSS that a plugin sets for the whole page."""

    name: str
    # `shadowed`: the host's own value wins. `unread`: none of the host's styles has a use for it.
    state: Literal["reaches", "shadowed", "unread"]
    frames: tuple[Frame, ...] = ()


class Drawing(Struct, frozen=True, kw_only=True):
    """A line that puts elements or text into an element of the host's, with no slot."""

    # `hidden`: the page did not show that element, but may yet. `spoken`: it is for screen readers alone.
    state: Literal["shown", "hidden", "spoken"]
    frames: tuple[Frame, ...] = ()


class PageError(Struct, frozen=True, kw_only=True):
    # `render`: a slot's entry threw, and the page dropped it. `logged`: it went to console.error.
    # `command`: the page threw as it listed or started a command.
    kind: Literal["uncaught", "render", "logged", "command"]
    fault: Fault
    # Or the command's name.
    slot: str | None = None
    # Where the entry or the command was registered, or the line was logged.
    frames: tuple[Frame, ...] = ()
    # One of the visit's `steps`. Empty on the first screen.
    step: str = ""

    @property
    def follows_use(self) -> bool:
        """Whether it came after a plugin's command or control, and not from showing things."""
        return self.step.startswith("use ")


class FailedRequest(Struct, frozen=True, kw_only=True):
    method: str
    path: str
    status: int
    answer: str = ""
    frames: tuple[Frame, ...] = ()
    step: str = ""


class Offer(Struct, frozen=True, kw_only=True):
    """An entry or a command that the tour set out to use."""

    kind: Literal["slot", "command"]
    name: str
    frames: tuple[Frame, ...] = ()
    # A kind under `[browser-slot.unused]`. None if it rendered or ran.
    unused: str | None = None


class Visit(Struct, frozen=True, kw_only=True):
    # Why the UI did not come up.
    failure: str | None = None
    parts: tuple[Part, ...]
    slots: tuple[SlotUse, ...] = ()
    properties: tuple[PageProperty, ...] = ()
    drawings: tuple[Drawing, ...] = ()
    errors: tuple[PageError, ...] = ()
    requests: tuple[FailedRequest, ...] = ()
    # What was done after the first screen, by names that are the same on any host.
    steps: tuple[str, ...] = ()
    surfaces: tuple[Offer, ...] = ()
    # The bundles that made a request, and those that made one to another server than the host.
    askers: tuple[str, ...] = ()
    outside_askers: tuple[str, ...] = ()
    # A PNG, taken only where there may be something to report.
    screenshot: bytes | None = None
