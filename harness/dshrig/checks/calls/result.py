"""What came of using the plugins."""

from typing import Any, Literal

from msgspec import Struct

from dshrig.checks.case import Case
from dshrig.checks.turn.result import Act, Conversation, Thrown
from dshrig.trial.observation import Fault, Origin

NAME = "calls"


class Use(Origin, frozen=True, kw_only=True):
    """One call. Its origin is where the thing was registered."""

    kind: str
    name: str
    # What tells it from the other calls of the same thing: a tool's arguments, or a request.
    given: Any = None
    # `declined`: it said no, as it may to arguments that are made up. `failed`: it threw, or answered 500.
    outcome: Literal["worked", "declined", "failed", "slow", "excluded", "scripted", "untried", "no-time"]
    error: Fault | None = None
    # The host's name for the error, where the host raised it.
    code: str | None = None
    # The start of its answer.
    text: str = ""
    # It took a small part of the time that it had.
    was_quick: bool = False
    # No call could follow it in its turn.
    ends_turn: bool = False
    # It was not there before the calls began, so no scenario can name it.
    is_late: bool = False


class Listening(Origin, frozen=True, kw_only=True):
    event: str
    ran: bool


class Step(Use, frozen=True, kw_only=True):
    """A call to one of the host's own tools."""

    # It failed in a way that no policy and no absent service explains.
    is_slip: bool = False


class Errand(Struct, frozen=True, kw_only=True):
    """A turn with such calls. The other fields are as in `Turn`."""

    steps: tuple[Step, ...]
    error: Fault | None = None
    # Of that error.
    is_slip: bool = False
    thrown: tuple[Thrown, ...] = ()
    refusals: tuple[Act, ...] = ()


class Calls(Struct, frozen=True, kw_only=True):
    uses: tuple[Use, ...] = ()
    errand: Errand | None = None
    # Errors that no call was waiting for, and that would have ended the host.
    unhandled: tuple[Fault, ...] = ()
    listeners: tuple[Listening, ...] = ()
    # All that the host offers, whoever brought them.
    presets: tuple[str, ...] = ()
    # Those that the calls were made in, and what plugins wrote there.
    conversations: tuple[Conversation, ...] = ()
    writings: tuple[Act, ...] = ()


def own_calls(case: Case | None) -> Calls | None:
    """This plugin's part. None where the stage did not run to its end."""
    if not case or not (whole := case.seen.stage(NAME, Calls)):
        return None
    return Calls(
        uses=tuple(filter(case.owns, whole.uses)),
        unhandled=tuple(filter(case.owns, whole.unhandled)),
        listeners=tuple(filter(case.owns, whole.listeners)),
        presets=whole.presets,
    )
