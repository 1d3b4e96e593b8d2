"""Read the `[[scenario]]` tables."""

import re
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from dshrig.config.model import Call, Expectation
from dshrig.config.table import Table, Tables

_EXPECTED = {"expect": Any, "contains": str, "fails": bool}
_STEP = {"tool": str, "arguments": dict[str, Any]} | _EXPECTED
_ROUTE = {
    "route": str,
    "method": str,
    "headers": dict[str, str],
    "body": Any,
    "status": int,
    "expect": Any,
    "contains": str,
}
_KINDS: dict[str, dict[str, Any]] = {
    "tool": _STEP,
    "route": _ROUTE,
    "command": {"command": str} | _EXPECTED,
    "turn": {"turn": str, "calls": Tables, "provider": str, "preset": str} | _EXPECTED,
}
_COMMON = {"name": str, "plugin": str}
_KEYS = _COMMON | {key: type_ for keys in _KINDS.values() for key, type_ in keys.items()}
_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
_PATH = re.compile(r"/(?!/)[^\x00-\x1f\\]*")
_COMMAND = re.compile(r"/[^\s/]+(\s.*)?", re.DOTALL)
_HEADER = re.compile(r"[\w!#$%&'*+.^`|~-]+:[\t -~]*", re.ASCII)


def read_scenarios(top: Table) -> tuple[Call, ...]:
    return tuple(_scenario(table, str(index)) for index, table in enumerate(top.tables("scenario", _KEYS)))


def _scenario(table: Table, identity: str) -> Call:
    kinds = [kind for kind in _KINDS if table.get(kind) is not None]
    if len(kinds) != 1:
        wanted = 'A scenario needs exactly one of "tool", "route", "command" and "turn".'
        is_for_turn = not kinds and (table.get("provider") or table.get("preset"))
        raise table.error("", wanted + (' Add a prompt, such as turn = "Hello".' if is_for_turn else ""))
    (kind,) = kinds
    valid = _COMMON | _KINDS[kind]
    if stray := next((key for key in _KEYS if key not in valid and table.get(key) is not None), None):
        raise table.error(stray, f'"{stray}" is no key of a {kind}. Its keys are {", ".join(valid)}.')
    read = {"tool": _tool, "route": _route, "command": _command, "turn": _turn}[kind]
    return _call(table, identity, read)


def _call(table: Table, identity: str, read: Callable[[Table, str], Call]) -> Call:
    """Adds what all kinds have to what `read` makes of its own."""
    plugin, call = table.text("plugin"), read(table, identity)
    name = f'"{table.text("name")}", ' if table.get("name") else ""
    label = f"{call.label} ({name}{table.document.path.name}:{table.line})"
    return replace(call, label=label, plugin=plugin, expectation=_expectation(table))


def _tool(table: Table, identity: str) -> Call:
    if not (tool := table.text("tool")):
        raise table.error("tool", 'This call needs a "tool". Name one.')
    return Call(
        id=identity, kind="tool", target=tool, label=f'tool "{tool}"', arguments=table.get("arguments", {})
    )


def _route(table: Table, identity: str) -> Call:
    path, method = table.get("route").strip(), table.get("method", "GET").strip().upper()
    if not _PATH.fullmatch(path):
        raise table.error("route", 'A route is a path on the trial\'s own host. Write it as "/my/route".')
    if method not in _METHODS:
        raise table.error("method", f'"method" must be one of {", ".join(_METHODS)}.')
    if table.get("body") is not None and method in ("GET", "HEAD"):
        raise table.error("body", f'A {method} request has no body. Add method = "POST".')
    if not 100 <= table.get("status", 200) <= 599:
        raise table.error("status", '"status" must be from 100 to 599.')
    headers = {name.lower(): value for name, value in table.get("headers", {}).items()}
    if wrong := [name for name in headers if ":" in name or not _HEADER.fullmatch(f"{name}:{headers[name]}")]:
        raise table.error("headers", f'The header "{wrong[0]}" cannot be sent. Use plain ASCII on one line.')
    return Call(
        id=identity,
        kind="route",
        target=path,
        label=f"route {method} {path}",
        method=method,
        headers=headers,
        body=table.get("body"),
    )


def _command(table: Table, identity: str) -> Call:
    if not _COMMAND.fullmatch(line := table.text("command") or ""):
        raise table.error("command", 'A command is written as it is typed: "/name", then any words.')
    return Call(id=identity, kind="command", target=line, label=f"command {line.split()[0]}")


def _turn(table: Table, identity: str) -> Call:
    steps = enumerate(table.tables("calls", _STEP))
    calls = tuple(_call(step, f"{identity}.{index}", _tool) for index, step in steps)
    provider, preset = table.text("provider"), table.text("preset")
    if not (calls or provider or preset or table.get("plugin")):
        sentence = 'A turn with no "calls", "provider" or "preset" needs a "plugin" to be judged by it.'
        raise table.error("turn", f"{sentence} Name one.")
    through, on = f' through "{provider}"' if provider else "", f' on the preset "{preset}"' if preset else ""
    return Call(
        id=identity,
        kind="turn",
        target=table.text("turn") or "",
        label=f"turn{through}{on}",
        steps=calls,
        provider=provider,
        preset=preset,
    )


def _expectation(table: Table) -> Expectation | None:
    if table.get("fails") and table.get("expect") is not None:
        raise table.error("expect", 'A call that fails has no value. Use "contains" for its message.')
    given = {key: table.get(key) for key in Expectation.__struct_fields__ if table.get(key) is not None}
    return Expectation(**given) if given else None
