"""The host's `ctx.tools`."""

import secrets
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, cast

from dshrig.bridge.remote import Remote, Request, invoke
from dshrig.bridge.values import or_null, present
from dshrig.seams.basics import AbortSignal, Disposer, Json, in_background
from dshrig.seams.tools import Decision, Narrowed, Tool, ToolCall, ToolResult


def call_from(execution: Remote | dict[str, Any]) -> ToolCall:
    """An execution crosses as data, unless it has methods."""
    read: Callable[[str], Any] = execution.get if isinstance(execution, dict) else execution.__getitem__
    return ToolCall(
        name=read("name"),
        arguments=read("arguments"),
        call_id=read("callId"),
        signal=read("signal"),
        agent=read("agent"),
    )


def execution_of(call: ToolCall) -> dict[str, object]:
    return present(
        name=call.name,
        arguments=or_null(call.arguments),
        callId=call.call_id,
        signal=call.signal,
        agent=call.agent,
    )


class RealTools:
    def __init__(self, service: Remote, ctx: Remote, request: Request) -> None:
        self._request = request
        self._service = service
        self._ctx = ctx

    def register(self, tool: Tool) -> Disposer:
        def execute(arguments: Json, execution: Remote) -> Future[Json]:
            call = call_from(execution)
            return in_background(lambda: or_null(tool.execute(arguments, call)))

        definition = present(
            name=tool.name,
            description=tool.description,
            parameters=tool.parameters,
            output={"schema": tool.output_schema, "render": tool.render},
            execute=self._request("executor", execute),
            presentCall=tool.present_call,
        )
        return cast(Disposer, invoke(self._service, "register", definition))

    def schemas(self) -> list[Json]:
        return list(self._request("toolSchemas", self._service))

    def execute(
        self, name: str, arguments: Json, *, signal: AbortSignal | None = None, agent: object | None = None
    ) -> Future[ToolResult]:
        call = ToolCall(
            name=name,
            arguments=arguments,
            call_id=f"call-{secrets.token_hex(8)}",
            signal=signal or AbortSignal(),
            agent=agent,
        )
        running = self._request("executeTool", self._service, execution_of(call))
        return cast(Future[ToolResult], running.then(_result))

    def on_pre_execute(
        self, listener: Callable[[ToolCall, Callable[[], Decision]], Decision], *, prepend: bool = False
    ) -> Disposer:
        def listen(execution: Remote, run_rest: Remote) -> Future[Decision]:
            def decide_rest() -> Decision:
                decision = run_rest()
                return decision.result() if isinstance(decision, Future) else decision

            call = call_from(execution)
            return in_background(lambda: listener(call, decide_rest))

        return cast(
            Disposer,
            invoke(
                self._ctx,
                "on",
                "tools/pre-execute",
                self._interceptor(listen, listener),
                {"prepend": prepend},
            ),
        )

    def guard(self, check: Callable[[ToolCall], str | None]) -> Disposer:
        guard = self._interceptor(lambda execution: check(call_from(execution)), check)
        return cast(Disposer, invoke(self._service, "guard", guard))

    def assert_supported_schema(self, schema: Json) -> None:
        self._request("assertSupportedSchema", or_null(schema))

    def _interceptor(self, callback: object, like: object) -> object:
        narrowing = (like.prefix, like.argument) if isinstance(like, Narrowed) else ()
        return self._request("interceptor", callback, *narrowing)


def _result(result: Json) -> ToolResult:
    error = result.get("error") or {}
    return ToolResult(
        is_error=result["isError"],
        content=result["content"],
        value=result.get("value"),
        error_message=error.get("message"),
        error_code=(error.get("info") or {}).get("code"),
    )
