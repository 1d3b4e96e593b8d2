"""What the plugins left behind."""

from typing import Literal

from msgspec import Struct

from dshrig.trial.observation import Fault, Origin

NAME = "aftermath"

Kind = Literal["interval", "timer", "port", "connection", "process", "watcher", "worker"]


class Started(Origin, frozen=True, kw_only=True):
    """Something that plugin code started itself."""

    kind: Kind
    detail: str = ""
    # `ended`: before the disposal, or of its own accord. `released`: by the disposal.
    fate: Literal["ended", "released", "left"]
    # A timer that dshrig fired early, whose owner may have let go of it since.
    is_spent: bool = False
    # Where the timer was set that led to it.
    timer: Origin | None = None


class Written(Origin, frozen=True, kw_only=True):
    # The start of what went to stdout, the path of a file, or the name of a program.
    text: str
    timer: Origin | None = None


class Aftermath(Struct, frozen=True, kw_only=True):
    # Disposers that had not returned when the host would have given up on them.
    hung: tuple[Origin, ...] = ()
    thrown: tuple[Fault, ...] = ()
    # Errors that nothing handled, once the disposal had begun.
    unhandled: tuple[Fault, ...] = ()
    started: tuple[Started, ...] = ()
    stdout: tuple[Written, ...] = ()
    files: tuple[Written, ...] = ()
    # Nothing listened for their error, so each would have ended the host.
    missing_programs: tuple[Written, ...] = ()
