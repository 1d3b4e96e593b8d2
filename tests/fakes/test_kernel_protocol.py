import asyncio
import base64
import json
import re

import pytest
from mcp import Client, StdioServerParameters

from dshrig_fakes.kernel import ARGUMENTS
from dshrig_fakes.kernel.launch import install_kernel

LANGUAGE = (
    "WolframLanguageContext WolframLanguageEvaluator ReadNotebook WriteNotebook SymbolDefinition "
    "CodeInspector TestReport"
)
PACLETS = "CreateSymbolDoc EditSymbolDoc EditSymbolDocExamples CheckPaclet BuildPaclet SubmitPaclet"


@pytest.mark.parametrize(
    ("server", "tools"),
    [
        (None, "WolframContext WolframLanguageEvaluator WolframAlpha"),
        ("WolframAlpha", "WolframAlphaContext WolframAlpha"),
        ("WolframLanguage", LANGUAGE),
        ("WolframPacletDevelopment", f"{LANGUAGE} {PACLETS}"),
    ],
)
def test_each_server_lists_its_tools_in_order_with_no_hints(kernel, server, tools):
    running = kernel(**({"MCP_SERVER_NAME": server} if server else {}))
    listed = running.ask("tools/list")["result"]["tools"]
    assert [tool["name"] for tool in listed] == tools.split()
    assert all(tool["annotations"] == {"title": tool["title"]} for tool in listed)
    assert running.ask("initialize")["result"]["serverInfo"]["name"] == (server or "Wolfram")


def test_the_official_client_lists_and_calls(tmp_path):
    executable = install_kernel(tmp_path, "image-replies", "large-replies=300000")
    server = StdioServerParameters(
        command=str(executable), args=list(ARGUMENTS), env={"MCP_SERVER_NAME": "WolframLanguage"}
    )

    async def use():
        async with Client(server, read_timeout_seconds=60) as client:
            listed = await client.list_tools()
            result = await client.call_tool("WolframLanguageEvaluator", {"code": "1 + 1"})
            return listed.tools, result, await client.call_tool("Missing", {})

    tools, result, missing = asyncio.run(use())
    assert [tool.name for tool in tools] == LANGUAGE.split()
    assert tools[1].input_schema["required"] == ["code"]
    assert tools[1].input_schema["properties"]["timeConstraint"] == {"type": "integer"}
    value, image, large, _ = result.content
    assert (value.text, len(large.text), result.is_error) == ("Out[1]= 2", 300_000, False)
    assert base64.b64decode(image.data).startswith(b"\x89PNG")
    assert (missing.is_error, missing.content[0].text) == (True, "[Error] Unknown tool: Missing")


@pytest.mark.parametrize(("asked", "chosen"), [("2024-11-05", "2024-11-05"), ("2099-01-01", "2025-11-25")])
def test_version_choice(kernel, asked, chosen):
    assert kernel().ask("initialize", protocolVersion=asked)["result"]["protocolVersion"] == chosen


def test_failures(kernel):
    running = kernel()
    assert running.ask("server/discover")["error"] == {"code": -32601, "message": "Unknown method"}
    assert running.ask("tools/call")["error"] == {"code": -32603, "message": "Internal error"}
    assert running.call()["isError"] is True


def test_what_is_no_request_gets_no_reply(kernel):
    running = kernel()
    running.write(b'\n{broken\n\xff\n[1]\n{"method":"notifications/cancelled"}\n')
    assert running.ask("ping") == {"jsonrpc": "2.0", "id": "ping", "result": {}}


def test_numbering_goes_on_only_within_a_session(kernel):
    running = kernel()
    session = re.search(r'session="([A-Za-z][A-Za-z0-9]{7})"', running.call(code="1")["content"][-1]["text"])[
        1
    ]
    assert running.call(code="中", session=session)["content"][0]["text"] == "Out[2]= 中"
    assert running.call(code="x")["content"][0]["text"] == "Out[1]= x"


def test_the_loop_is_serial_and_sees_eof_only_between_requests(kernel):
    running = kernel("busy=0.2")
    running.start_evaluation()
    running.send("ping")
    running.process.stdin.close()
    assert [json.loads(line)["id"] for line in running.process.stdout] == ["tools/call", "ping"]
    assert running.process.wait() == 0


def test_quit_ends_it(kernel):
    running = kernel()
    running.write(b"Quit\n")
    assert running.process.wait() == 0
    assert running.events("quit")


def test_an_unknown_server_neither_speaks_nor_exits(kernel):
    running = kernel("lifetime=1", MCP_SERVER_NAME="Nope")
    running.send("ping")
    running.process.stdin.close()
    assert running.process.stdout.read().strip() == b'No MCPServerObject found for name "Nope".'
    assert running.events("expired")


def test_shell_quotes_in_an_argument_are_refused(kernel):
    assert kernel(arguments=["-run", f"'{ARGUMENTS[1]}'", *ARGUMENTS[2:]]).process.wait() == 2
