"""What the kernel answers to each request."""

import os

from dshrig_fakes.kernel.catalog import SERVERS, listing, required

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_PACLET_VERSION = "2.2.9"
_PROTOCOLS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
_FIXED: dict[str, object] = {
    "ping": {},
    "prompts/list": {"prompts": []},
    "prompts/get": {"messages": []},
    "resources/list": {"resources": []},
    "resources/read": {"contents": []},
}


def text(words: str) -> dict[str, str]:
    return {"type": "text", "text": words}


class Replies:
    """`on_call` functions run during each tool call, and may add to the content of its result."""

    def __init__(self, server: str, on_call: "list[Callable[[list[dict[str, str]]], object]]") -> None:
        self._server = server
        self._on_call = on_call
        self._lines_by_session: dict[str, int] = {}

    def to(self, method: object, params: "Any") -> dict[str, object]:
        try:
            result = self._result(str(method), params)
        except (AttributeError, KeyError, TypeError):
            return {"error": {"code": -32603, "message": "Internal error"}}
        if result is None:
            return {"error": {"code": -32601, "message": "Unknown method"}}
        return {"result": result}

    def _result(self, method: str, params: "Any") -> object:
        if method == "initialize":
            asked = params.get("protocolVersion")
            return {
                "protocolVersion": asked if asked in _PROTOCOLS else _PROTOCOLS[0],
                "capabilities": {"prompts": {}, "tools": {"listChanged": True}},
                "serverInfo": {"name": self._server, "version": _PACLET_VERSION},
            }
        if method == "tools/list":
            return {"tools": [listing(tool) for tool in SERVERS[self._server]]}
        if method == "tools/call":
            return self._call(params["name"], params.get("arguments") or {})
        return _FIXED.get(method)

    def _call(self, tool: str, arguments: "dict[str, Any]") -> dict[str, object]:
        if tool not in SERVERS[self._server]:
            return _failure(f"Unknown tool: {tool}")
        if missing := [name for name in required(tool) if name not in arguments]:
            return _failure(f"Missing required parameter: {missing[0]}")
        is_evaluation = tool == "WolframLanguageEvaluator"
        first, *last = self._evaluate(arguments) if is_evaluation else [text(f"ran {tool}")]
        content = [first]
        for hook in self._on_call:
            hook(content)
        return {"content": content + last, "isError": False}

    def _evaluate(self, arguments: "dict[str, Any]") -> list[dict[str, str]]:
        """A sum of whole numbers is worked out. Any other code evaluates to itself."""
        session = arguments.get("session") or f"s{os.urandom(4).hex()[1:]}"
        line = self._lines_by_session[session] = self._lines_by_session.get(session, 0) + 1
        try:
            value = sum(map(int, arguments["code"].split("+")))
        except ValueError:
            value = arguments["code"]
        reminder = f'\n\n<system-reminder>Pass session="{session}" to continue.</system-reminder>'
        return [text(f"Out[{line}]= {value}"), text(reminder)]


def _failure(message: str) -> dict[str, object]:
    return {"content": [text(f"[Error] {message}")], "isError": True}
