"""How an MCP server's tools are named, listed, called and guarded."""

import hashlib
from pathlib import Path

from dshrig.seams.basics import Json
from dshrig.seams.provider import Scope
from dshrig.seams.tools import ApprovalAnswer, ApprovalRequest
from dshrig_conformance.host.mcp_rig import SOURCES, Mounted, listed, text
from dshrig_conformance.host.subprocess_stage import eventually
from dshrig_conformance.requirement import Observed, requirement

TOOLS = f"{SOURCES}/tools.ts"
PIPELINE = "packages/core/tools/src/index.ts"
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="


def _hash(raw_name: str) -> str:
    return hashlib.sha256(f"fake\0{raw_name}".encode()).hexdigest()[:12]


def _answering(scope: Scope, folder: Path, **result: Json) -> Mounted:
    return Mounted(scope, folder, replies={"echo": {"result": result}})


@requirement("mcp.tool-name", source=TOOLS)
def test_tool_name(dsh_host: Scope, observed: Observed, tmp_path: Path) -> None:
    """A tool is registered as `mcp__SERVER__NAME`, with the server's description and input schema."""
    schema = {"type": "object", "properties": {"n": {"type": "integer", "minimum": 1}}}
    tool = {"name": "Count-up_1", "description": "Counts.", "inputSchema": schema}
    schemas = Mounted(dsh_host, tmp_path, pages=[[tool]]).schemas()
    observed(schemas=schemas)
    described = {name: (one["description"], one["parameters"]) for name, one in schemas.items()}
    assert described == {"mcp__fake__Count-up_1": ("Counts.", schema)}


@requirement("mcp.hashed-name", source=TOOLS)
def test_hashed_name(dsh_host: Scope, tmp_path: Path) -> None:
    """Each UTF-16 unit outside `A-Za-z0-9_-` becomes `_`, and a hash of the raw name keeps names apart."""
    names = Mounted(dsh_host, tmp_path, pages=[listed("a.b", "a_b", "a😀b")]).schemas()
    expected = ["a_b", f"a_b_{_hash('a.b')}", f"a__b_{_hash('a😀b')}"]
    assert sorted(names) == sorted(f"mcp__fake__{name}" for name in expected)


@requirement("mcp.long-name", source=TOOLS)
def test_long_name(dsh_host: Scope, tmp_path: Path) -> None:
    """A name of 64 characters is kept. A longer one is cut to 51 and gets the hash."""
    fits, too_long = "x" * 53, "y" * 54
    names = Mounted(dsh_host, tmp_path, pages=[listed(fits, too_long)]).schemas()
    assert sorted(names) == [f"mcp__fake__{fits}", f"mcp__fake__{'y' * 40}_{_hash(too_long)}"]


@requirement("mcp.pagination", source=TOOLS)
def test_pagination(dsh_host: Scope, tmp_path: Path) -> None:
    """`nextCursor` is followed to the last page, past an empty one."""
    client = Mounted(dsh_host, tmp_path, pages=[listed("one"), [], listed("two")])
    assert sorted(client.schemas()) == ["mcp__fake__one", "mcp__fake__two"]


@requirement("mcp.duplicate-tool", source=TOOLS)
def test_duplicate_tool(dsh_host: Scope, tmp_path: Path) -> None:
    """A list that names a tool twice is refused whole."""
    client = Mounted(
        dsh_host, tmp_path, {"reconnect": {"enabled": False}}, pages=[listed("one", "two", "two")]
    )
    assert client.received("tools/list")
    assert client.schemas() == {}


@requirement("mcp.list-changed", source=f"{SOURCES}/connection.ts")
def test_list_changed(dsh_host: Scope, tmp_path: Path) -> None:
    """`notifications/tools/list_changed` replaces the registered tools with the new list."""
    client = Mounted(dsh_host, tmp_path, relisted=[listed("new")])
    client.call()
    eventually(lambda: "mcp__fake__new" in client.schemas(), "the new tool is listed")
    assert list(client.schemas()) == ["mcp__fake__new"]


@requirement("mcp.call", source=TOOLS)
def test_call(dsh_host: Scope, tmp_path: Path) -> None:
    """The server gets the raw name, and the arguments as they are, unchecked against its input schema."""
    tool = {"name": "a.b", "inputSchema": {"type": "object", "required": ["missing"]}}
    client = Mounted(dsh_host, tmp_path, pages=[[tool]])
    arguments = {"words": ["积分", None, 1.5]}
    client.call(next(iter(client.schemas())).removeprefix("mcp__fake__"), arguments)
    sent = [(one["params"]["name"], one["params"]["arguments"]) for one in client.received("tools/call")]
    assert sent == [("a.b", arguments)]


@requirement("mcp.result", source=TOOLS)
def test_result(dsh_host: Scope, tmp_path: Path) -> None:
    """The value holds the raw blocks and `structuredContent`. The model sees the texts joined by newlines."""
    answer = {"content": [text("one"), text("two")], "structuredContent": {"n": 2}}
    result = _answering(dsh_host, tmp_path, **answer).call()
    assert (result.is_error, result.value, result.content) == (False, answer, [text("one\ntwo")])


@requirement("mcp.tool-error", source=TOOLS)
def test_tool_error(dsh_host: Scope, tmp_path: Path) -> None:
    """`isError` gives an error result with the server's text."""
    result = _answering(dsh_host, tmp_path, content=[text("no licence")], isError=True).call()
    assert (result.is_error, result.text) == (True, "Error: no licence")


@requirement("mcp.protocol-error", source=TOOLS)
def test_protocol_error(dsh_host: Scope, observed: Observed, tmp_path: Path) -> None:
    """A JSON-RPC error gives an error result with the server's message."""
    reply = {"error": {"code": -32602, "message": "bad parameters"}}
    result = Mounted(dsh_host, tmp_path, replies={"echo": reply}).call()
    observed(text=result.text)
    assert result.is_error
    assert "bad parameters" in result.text


@requirement("mcp.timeout", source=TOOLS)
def test_timeout(dsh_host: Scope, observed: Observed, tmp_path: Path) -> None:
    """A call past `toolCallTimeoutMs` fails and is cancelled, and the server is left running."""
    client = Mounted(dsh_host, tmp_path, {"toolCallTimeoutMs": 50}, replies={"echo": None})
    result = client.call()
    observed(text=result.text)
    assert result.is_error
    eventually(lambda: client.received("notifications/cancelled"), "the cancellation arrives")
    client.call()
    eventually(lambda: len(client.received("tools/call")) == 2, "a second call reaches the same server")


@requirement("mcp.image-unavailable", source=TOOLS)
def test_image_unavailable(dsh_bare: Scope, observed: Observed, tmp_path: Path) -> None:
    """An image that cannot reach a model becomes a note in its place. The value keeps the image."""
    blocks = [text("before"), {"type": "image", "mimeType": "image/png", "data": PIXEL}, text("after")]
    result = _answering(dsh_bare, tmp_path, content=blocks).call()
    observed(content=result.content)
    assert (result.is_error, result.value) == (False, {"content": blocks})
    shown = [line.partition(";")[0] for line in result.text.splitlines()]
    assert shown == ["before", "[image unavailable: image/png", "after"]


@requirement("mcp.image-invalid", source=TOOLS)
def test_image_invalid(dsh_bare: Scope, observed: Observed, tmp_path: Path) -> None:
    """One image that is not PNG, JPEG, WebP or GIF refuses every image of that result."""
    blocks = [{"type": "image", "mimeType": kind, "data": PIXEL} for kind in ("image/svg+xml", "image/png")]
    result = _answering(dsh_bare, tmp_path, content=blocks).call()
    observed(content=result.content)
    assert not result.is_error
    assert "image/svg+xml; the declared media type" in result.text
    assert "image/png; another image" in result.text


@requirement("mcp.policy-allow", source=PIPELINE)
def test_policy_allow(dsh_bare: Scope, tmp_path: Path) -> None:
    """`tools/pre-execute` sees an MCP tool under its public name, and a call that it allows runs."""
    client = Mounted(dsh_bare, tmp_path)
    seen = []

    def allow(call: Json, _: object) -> Json:
        seen.append((call.name, call.arguments))
        return {"kind": "allow"}

    dsh_bare.ctx.tools.on_pre_execute(allow)
    assert client.call(arguments={"n": 1}).text == "ran echo"
    assert seen == [("mcp__fake__echo", {"n": 1})]


@requirement("mcp.policy-deny", source=PIPELINE)
def test_policy_deny(dsh_bare: Scope, tmp_path: Path) -> None:
    """A denied call never reaches the server."""
    client = Mounted(dsh_bare, tmp_path)
    dsh_bare.ctx.tools.on_pre_execute(lambda *_: {"kind": "deny", "reason": "not today"})
    result = client.call()
    assert (result.is_error, result.text, client.received("tools/call")) == (True, "Error: not today", [])


@requirement("mcp.policy-ask", source=PIPELINE)
def test_policy_ask(dsh_bare: Scope, tmp_path: Path) -> None:
    """A call that needs approval reaches the server only once it is allowed."""
    client = Mounted(dsh_bare, tmp_path)
    answers: list[ApprovalAnswer] = ["rejected", "allowed-once"]
    asked = []

    def answer(request: ApprovalRequest) -> ApprovalAnswer:
        asked.append(request)
        return answers.pop(0)

    dsh_bare.approvals(answer)
    dsh_bare.ctx.tools.on_pre_execute(lambda *_: {"kind": "ask", "reason": "it writes"})
    agent = dsh_bare.agent()
    assert [client.call(arguments={"try": n}, agent=agent).is_error for n in (1, 2)] == [True, False]
    assert [one["params"]["arguments"] for one in client.received("tools/call")] == [{"try": 2}]
    assert asked == [ApprovalRequest("mcp__fake__echo", "it writes")] * 2
