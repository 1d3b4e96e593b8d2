"""What `dsh_host` gives a test: a scope, and the gate's drivers in it."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import msgspec

from dshrig.base.errors import InputError
from dshrig.bridge.remote import Remote, invoke
from dshrig.bridge.results import CommandResult, Driven, Fault, PluginFailed, RouteResult, TurnResult
from dshrig.bridge.scope import RealScope
from dshrig.bridge.values import present
from dshrig.seams.basics import Disposer, Json, SeamMissing
from dshrig.seams.context import Context, Fiber
from dshrig.seams.provider import Scope
from dshrig.seams.tools import ApprovalAnswer, ApprovalRequest

Result = TypeVar("Result", bound=Driven)
# A tool's name and its arguments.
Call = tuple[str, Json]


class DshHost:
    """Each driver waits for its result. It raises PluginFailed for any fault, unless `check` is False."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    @property
    def name(self) -> str:
        return self._scope.name

    @property
    def ctx(self) -> Context:
        return self._scope.ctx

    def agent(self) -> object:
        return self._scope.agent()

    def approvals(self, answer: Callable[[ApprovalRequest], ApprovalAnswer]) -> Disposer:
        return self._scope.approvals(answer)

    def logs(self) -> list[str]:
        return self._scope.logs()

    def load(self, plugin: Path | str, config: Json = None) -> Fiber:
        """Mount a built plugin from its folder. The next driver waits until it has started."""
        return self._scope.load(Path(plugin), config)

    def turn(self, prompt: str, calls: Sequence[Call] = (), *, check: bool = True) -> TurnResult:
        """Say this in the test's conversation. The model makes the calls, one a step, and then answers."""
        __tracebackhide__ = True
        result = self._drive(TurnResult, "turn", {"prompt": prompt, "toolCalls": _tool_calls(calls)})
        return _checked(result, "The turn", check)

    def command(self, line: str, *, check: bool = True) -> CommandResult:
        """Send `/name words` in the test's conversation. One that has had no turn gets one first."""
        __tracebackhide__ = True
        _require_slash(line, "A command")
        result = self._drive(CommandResult, "command", line)
        if result.kind is None and not result.faults:
            result = replace(result, faults=(Fault(name="", message="the host has no such command"),))
        return _checked(result, line, check)

    def route(
        self,
        path: str,
        method: str = "GET",
        *,
        body: Json = None,
        headers: Mapping[str, str] | None = None,
        check: bool = True,
    ) -> RouteResult:
        """Ask the host's web server, signed in. A `body` that is no string is sent as JSON."""
        __tracebackhide__ = True
        _require_slash(path, "A route")
        lowered = {name.lower(): value for name, value in (headers or {}).items()}
        request = {"target": path, "method": method.upper(), "headers": lowered, "body": body}
        return _checked(self._drive(RouteResult, "route", request), f"{method} {path}", check)

    def provider(
        self, name: str, prompt: str | None = None, calls: Sequence[Call] | None = None, *, check: bool = True
    ) -> TurnResult:
        """Take a turn through this model provider, in a new conversation that has a tool call in it."""
        __tracebackhide__ = True
        turn = present(prompt=prompt, toolCalls=None if calls is None else _tool_calls(calls))
        return _checked(self._drive(TurnResult, "provider", name, turn), f"The turn through {name}", check)

    def new_conversation(self) -> None:
        """For the turns and commands from here on."""
        invoke(self._drivers(), "newConversation")

    def _drive(self, shape: type[Result], driver: str, *args: Json) -> Result:
        __tracebackhide__ = True
        result = msgspec.convert(json.loads(invoke(self._drivers(), driver, *args).result()), shape)
        # One error may fail a listener, its call and the turn.
        return replace(result, faults=tuple(dict.fromkeys(result.faults)))

    def _drivers(self) -> Remote:
        __tracebackhide__ = True
        if not isinstance(self._scope, RealScope):
            raise SeamMissing("The stand-in has no conversations and no web server. Use a real host.")
        return self._scope.drivers()


def _tool_calls(calls: Sequence[Call]) -> list[Json]:
    try:
        pairs = msgspec.convert(calls, list[Call])
    except msgspec.ValidationError:
        raise InputError(f'calls must be pairs like [("greet", {{"name": "DSH"}})], not {calls!r}.') from None
    return [{"name": name, "arguments": arguments} for name, arguments in pairs]


def _require_slash(text: str, what: str) -> None:
    if not text.startswith("/"):
        raise InputError(f"{what} begins with a slash. Write /{text}.")


def _checked(result: Result, doing: str, check: bool) -> Result:
    __tracebackhide__ = True
    if check and result.faults:
        raise PluginFailed(doing, result.faults)
    return result
