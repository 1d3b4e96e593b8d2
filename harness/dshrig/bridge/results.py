"""What driving a plugin gives back."""

from dataclasses import dataclass, field

from dshrig.seams.basics import Json


@dataclass(frozen=True, kw_only=True)
class Fault:
    # The error's class. Empty where nothing was thrown, or no Error.
    name: str
    message: str
    # The plugin's innermost line on the stack, if it has one there.
    file: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}: " if self.file else ""
        return place + (f"{self.name}: " if self.name else "") + self.message


class PluginFailed(AssertionError):
    def __init__(self, doing: str, faults: tuple[Fault, ...]) -> None:
        super().__init__("\n".join([f"{doing} failed", *map(str, faults)]))
        self.faults = faults


@dataclass(frozen=True, kw_only=True)
class ToolUse:
    name: str
    # What the model is told.
    text: str
    value: Json = None
    # By a policy, which is no fault.
    refused: bool
    error: Fault | None = None


@dataclass(frozen=True, kw_only=True)
class Driven:
    faults: tuple[Fault, ...]


@dataclass(frozen=True, kw_only=True)
class TurnResult(Driven):
    # False also where a plugin ended the turn on purpose, or asked the user a question.
    finished: bool
    reply: str
    calls: tuple[ToolUse, ...]
    # The bodies that the fake model got, in the wire format of the host or the provider.
    requests: tuple[Json, ...] = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class CommandResult(Driven):
    # The handler's own word, such as `success` or `error`. None where it threw, or there is no such command.
    kind: str | None = None
    text: str = ""


@dataclass(frozen=True, kw_only=True)
class RouteResult(Driven):
    # None where no answer came.
    status: int | None = None
    text: str = ""
    # The body parsed as JSON, or else its text.
    value: Json = None
