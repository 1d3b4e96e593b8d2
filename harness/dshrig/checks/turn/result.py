"""What the turn showed."""

from typing import Literal

from msgspec import Struct

from dshrig.trial.observation import Fault, Observation, Origin

NAME = "turn"


class Act(Origin, frozen=True, kw_only=True):
    """Something that a plugin did, known by an event's name."""

    event: str


class Thrown(Fault, frozen=True, kw_only=True):
    event: str


class Addition(Origin, frozen=True, kw_only=True):
    """A plugin's part in a request that reached the model."""

    kind: str
    # A message has none.
    name: str = ""
    text: str


class Conversation(Struct, frozen=True, kw_only=True):
    id: str
    # Base64, by path below the host's folder of conversations.
    files: dict[str, str]
    # The event types in it, each with the kind of source and content that it has.
    shapes: frozenset[str]


class Turn(Struct, frozen=True, kw_only=True):
    # `declined`: a plugin chose to end it, or asked the user. `no-model`: the profile has none to be faked.
    outcome: Literal["finished", "declined", "no-model", "failed", "stalled"]
    # What ended the turn, and what failed its tool call.
    error: Fault | None = None
    tool_error: Fault | None = None
    tool_ran: bool = False
    # Where plugins turned a step or the call down.
    refusals: tuple[Act, ...] = ()
    # Where they neither gave an answer nor asked the next listener for one.
    dropped: tuple[Act, ...] = ()
    # What listeners of plugins threw, whether or not the host carried on.
    thrown: tuple[Thrown, ...] = ()
    # The events that the host sent, by their first time, and where plugins listen to events of a turn.
    events: tuple[str, ...] = ()
    listeners: tuple[Act, ...] = ()
    # The events and messages that plugins gave the conversation.
    writings: tuple[Act, ...] = ()
    additions: tuple[Addition, ...] = ()
    # All the text that the model was sent.
    sent: str = ""
    conversation: Conversation | None = None


def turn_of(seen: Observation) -> Turn | None:
    return seen.stage(NAME, Turn)
