"""`ctx.tools`."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from uuid import uuid4

from dshrig.seams.basics import AbortSignal, Disposer, Json, SeamError, in_background
from dshrig.seams.context import Listener
from dshrig.seams.tools import Decision, Tool, ToolCall, ToolResult
from dshrig_fakes.host.agents import Approvals
from dshrig_fakes.host.events import run_chain
from dshrig_fakes.host.json_values import detached, is_lossless
from dshrig_fakes.host.kernel import StandInFiber
from dshrig_fakes.host.schema import assert_supported, value_faults
from dshrig_fakes.host.turns import awaited
from dshrig_fakes.lines import Line

PRE_EXECUTE = "tools/pre-execute"
RESERVED_NAME = "run_code"


class CallFailed(SeamError):
    """The runtime's own verdict. A code on any other error does not reach the result."""


@dataclass
class ToolTable:
    line: Line
    approvals: Approvals
    tools: dict[str, Tool] = field(default_factory=dict)
    guards: list[Callable[[ToolCall], str | None]] = field(default_factory=list)


class StandInTools:
    def __init__(self, table: ToolTable, caller: StandInFiber) -> None:
        self._table = table
        self._caller = caller
        self._turns = caller.kernel.turns
        self._events = caller.kernel.events

    def register(self, tool: Tool) -> Disposer:
        assert_supported(tool.output_schema)
        if tool.name == RESERVED_NAME:
            raise SeamError(f'tool name "{RESERVED_NAME}" is reserved')

        def add() -> Disposer:
            if tool.name in self._table.tools:
                raise SeamError(f'tool "{tool.name}" is already registered')
            self._table.tools[tool.name] = tool
            return lambda: self._table.tools.pop(tool.name)

        return self._caller.effect(add)

    def schemas(self) -> list[Json]:
        with self._turns:
            return [
                {"name": tool.name, "description": tool.description, "parameters": detached(tool.parameters)}
                for tool in self._table.tools.values()
            ]

    def on_pre_execute(
        self, listener: Callable[[ToolCall, Callable[[], Decision]], Decision], *, prepend: bool = False
    ) -> Disposer:
        def listen(call: ToolCall, rest: Callable[[], Decision]) -> Decision:
            return listener(call, lambda: awaited(rest()))

        return self._caller.effect(lambda: self._events.add(PRE_EXECUTE, listen, prepend=prepend))

    def guard(self, check: Callable[[ToolCall], str | None]) -> Disposer:
        return self._caller.enlist(self._table.guards, check)

    def assert_supported_schema(self, schema: Json) -> None:
        assert_supported(schema)

    def execute(
        self, name: str, arguments: Json, *, signal: AbortSignal | None = None, agent: object | None = None
    ) -> Future[ToolResult]:
        call = ToolCall(
            name=name,
            arguments=detached(arguments),
            call_id=str(uuid4()),
            signal=signal or AbortSignal(),
            agent=agent,
        )
        with self._turns:
            chain = self._events.listeners(PRE_EXECUTE)

        def run() -> ToolResult:
            try:
                self._admit(call, chain)
                return self._dispatch(call)
            except Exception as error:
                return ToolResult(
                    is_error=True,
                    content=[{"type": "text", "text": f"Error: {error}"}],
                    error_message=str(error),
                    error_code=error.code if isinstance(error, CallFailed) else None,
                )

        return in_background(run)

    def _admit(self, call: ToolCall, chain: list[Listener]) -> None:
        if not is_lossless(call.arguments):
            raise CallFailed("tool execution arguments must be losslessly JSON-serializable")
        _stop_if_aborted(call)
        # The host freezes the arguments. Here a listener's changes go to a copy, and so reach no tool.
        shown = replace(call, arguments=detached(call.arguments))
        decision = awaited(run_chain([*chain, lambda *_: {"kind": "allow"}], [shown]))
        line, kind = self._table.line, _member(decision, "kind")
        if kind == "cancel" and line.knows_cancel_decision:
            raise _not_dispatched()
        if (denial := self._denial(shown, decision)) is not None:
            has_code = kind == "deny" and line.keeps_denial_code
            raise CallFailed(denial, _member(_member(decision, "info"), "code") if has_code else None)
        _stop_if_aborted(call)

    def _denial(self, call: ToolCall, decision: Decision) -> str | None:
        if decision is None:
            raise CallFailed(f"a {PRE_EXECUTE} listener returned no decision")
        kind = _member(decision, "kind")
        reason: str | None = _member(decision, "reason")
        if kind == "ask":
            if (refusal := self._table.approvals.refusal(call, reason)) is not None:
                return refusal
        elif kind != "allow":
            # As on the host, only the reason denies. Without one the tool runs, and no guard is asked.
            return reason
        with self._turns:
            verdicts = (check(call) for check in list(self._table.guards))
            return next((verdict for verdict in verdicts if verdict is not None), None)

    def _dispatch(self, call: ToolCall) -> ToolResult:
        tool = self._table.tools.get(call.name)
        if tool is None:
            raise CallFailed(f'unknown tool "{call.name}"', "UNKNOWN_TOOL")
        value = detached(awaited(tool.execute(detached(call.arguments), call)))
        if not is_lossless(value):
            raise _invalid_output(tool, "value is not lossless JSON")
        if faults := list(value_faults(tool.output_schema, value)):
            raise _invalid_output(tool, "; ".join(faults))
        try:
            with self._turns:
                content = detached(tool.render(call.arguments, detached(value)))
        except Exception as error:
            raise _invalid_output(tool, f"output.render failed: {error}") from error
        if not is_lossless(content):
            raise _invalid_output(tool, "output.render returned non-lossless JSON")
        if call.signal.aborted:
            raise CallFailed("tool call aborted", "ABORTED")
        return ToolResult(is_error=False, content=content, value=value)


def _member(value: Json, name: str) -> Json:
    return value.get(name) if isinstance(value, dict) else None


def _stop_if_aborted(call: ToolCall) -> None:
    if call.signal.aborted:
        raise _not_dispatched()


def _not_dispatched() -> CallFailed:
    return CallFailed("tool call aborted before dispatch", "ABORTED_BEFORE_DISPATCH")


def _invalid_output(tool: Tool, fault: str) -> CallFailed:
    return CallFailed(f'tool "{tool.name}" returned invalid output: {fault}', "INVALID_TOOL_OUTPUT")
