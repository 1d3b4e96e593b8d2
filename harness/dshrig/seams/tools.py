"""`ctx.tools`, and the approvals behind it."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, Literal, Protocol, TypeAlias

from dshrig.seams.basics import AbortSignal, Disposer, Json

# `{"kind": "allow" | "deny" | "ask", "reason": ...}`. Left loose, since hosts also meet malformed ones.
Decision: TypeAlias = Json
ApprovalAnswer: TypeAlias = Literal["allowed-once", "rejected", "cancelled", "unavailable"]


@dataclass(frozen=True, kw_only=True)
class ToolCall:
    name: str
    arguments: Json
    call_id: str
    signal: AbortSignal
    # The provider's own handle, only to be passed back to it.
    agent: object | None = None


@dataclass(frozen=True, kw_only=True)
class Tool:
    name: str
    description: str
    parameters: Json
    output_schema: Json
    execute: Callable[[Json, ToolCall], Json]
    # From the arguments and the value, the content blocks that the model sees.
    render: Callable[[Json, Json], list[Json]]
    # From the arguments, the card that the UI shows for the call.
    present_call: Callable[[Json], Json] | None = None


@dataclass(frozen=True, kw_only=True)
class ToolResult:
    is_error: bool
    content: list[Json]
    value: Json = None
    error_message: str | None = None
    error_code: str | None = None

    @property
    def text(self) -> str:
        return "\n".join(block["text"] for block in self.content if block.get("type") == "text")


@dataclass(frozen=True)
class ApprovalRequest:
    tool_name: str
    reason: str | None


@dataclass(frozen=True)
class Narrowed:
    """A pre-execute listener or a guard that lets all other calls pass, so a host need not ask it."""

    callback: Callable[..., Any]
    # Of the tool's name.
    prefix: str
    # One that the call must have.
    argument: str | None = None

    def __call__(self, *args: Any) -> Any:
        return self.callback(*args)


class Tools(Protocol):
    def register(self, tool: Tool) -> Disposer: ...
    def schemas(self) -> list[Json]:
        """`name`, `description` and `parameters` of each tool."""

    def execute(
        self, name: str, arguments: Json, *, signal: AbortSignal | None = None, agent: object | None = None
    ) -> Future[ToolResult]: ...
    def on_pre_execute(
        self, listener: Callable[[ToolCall, Callable[[], Decision]], Decision], *, prepend: bool = False
    ) -> Disposer:
        """Listen on `tools/pre-execute`. The second argument runs the rest of the chain."""

    def guard(self, check: Callable[[ToolCall], str | None]) -> Disposer:
        """Runs after the chain has allowed a call, and denies it by returning a reason."""

    def assert_supported_schema(self, schema: Json) -> None: ...
