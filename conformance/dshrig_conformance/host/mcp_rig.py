"""The host's MCP client, mounted on a scripted server."""

import json
import sys
from pathlib import Path

import dshrig_fakes.mcp_server
from dshrig.seams.basics import Json
from dshrig.seams.provider import Scope
from dshrig.seams.tools import ToolResult

PACKAGE = "@deepseek-ai/dsh-mcp-client"
SOURCES = "packages/mcp/mcp-client/src"
DEADLINE = 20
# In a Windows virtual environment sys.executable is a launcher, so the server would be a grandchild.
_PYTHON = getattr(sys, "_base_executable", sys.executable)


def listed(*names: str) -> list[Json]:
    return [{"name": name, "inputSchema": {"type": "object"}} for name in names]


def text(words: str) -> Json:
    return {"type": "text", "text": words}


class Mounted:
    """`plan` is the server's script. Without `pages` it offers one tool, `echo`."""

    def __init__(self, scope: Scope, folder: Path, config: Json = None, **plan: Json) -> None:
        client = scope.ctx.import_plugin(PACKAGE)
        folder.mkdir(exist_ok=True)
        script = folder / "plan.json"
        script.write_text(json.dumps({"pages": [listed("echo")], **plan}), encoding="utf-8")
        self.log = folder / "log.jsonl"
        self.log.touch()
        self._scope = scope
        settings = {
            "transport": "stdio",
            "serverName": "fake",
            "command": _PYTHON,
            "args": ["-I", "-S", dshrig_fakes.mcp_server.__file__, str(script), str(self.log)],
            **(config or {}),
        }
        self.fiber = scope.ctx.plugin(client, settings)
        self.fiber.settled().result(DEADLINE)

    def schemas(self) -> dict[str, Json]:
        return {
            one["name"]: one for one in self._scope.ctx.tools.schemas() if one["name"].startswith("mcp__")
        }

    def call(self, tool: str = "echo", arguments: Json = None, agent: object | None = None) -> ToolResult:
        return self._scope.ctx.tools.execute(f"mcp__fake__{tool}", arguments or {}, agent=agent).result(
            DEADLINE
        )

    def events(self, role: str = "server") -> list[Json]:
        whole_lines = self.log.read_text(encoding="utf-8").split("\n")[:-1]
        return [event for event in map(json.loads, whole_lines) if event["role"] == role]

    def session(self) -> list[Json]:
        """The events of the server that was started last, so that an earlier probe changes nothing."""
        events = self.events()
        last = [event["process"] for event in events if event["event"] == "start"][-1]
        return [event for event in events if event["process"] == last]

    def received(self, method: str | None = None) -> list[Json]:
        messages = [event["message"] for event in self.session() if event["event"] == "message"]
        return [message for message in messages if method in (None, message["method"])]
