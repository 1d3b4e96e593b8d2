"""What the scenarios answered in one trial."""

import json
from typing import Any

from dshrig.config.model import Call
from dshrig.trial.observation import Fault, Observation, Origin

NAME = "scenarios"
# The host's code for a value that does not fit the tool's own output schema.
INVALID_OUTPUT = "INVALID_TOOL_OUTPUT"
_SHOWN_CHARACTERS = 200


class Answer(Origin, frozen=True, kw_only=True):
    """Its origin is where the tool or route was registered."""

    call: Call
    # A tool's value or a route's body, parsed where it is JSON.
    value: Any = None
    # What the model or the browser gets.
    text: str = ""
    status: int | None = None
    error: Fault | None = None
    # The host's name for the error, where the host raised it.
    code: str | None = None
    # Why the call was not made.
    skipped: str | None = None

    @property
    def failed(self) -> bool:
        return self.error is not None or (self.status or 0) >= 500


def all_answers(seen: Observation) -> list[Answer]:
    return seen.stage(NAME, list[Answer]) or []


def shown(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}..."
