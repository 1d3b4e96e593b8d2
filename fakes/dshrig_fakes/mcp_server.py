"""A scripted MCP server on stdio: `python -I -S mcp_server.py PLAN LOG`.

PLAN is a JSON file, in which every key is optional:

    pages      lists of tools, one for each page of `tools/list`
    replies    by tool name: `{"result": ...}`, `{"error": ...}`, or null to stay silent
    relisted   the pages from the first tool call on, announced as a change
    fatal      the name of a tool whose call ends the server
    banner     a line printed before any message
    survives   "eof", "sigterm" or both, once it has been initialised
    helper     true to start a child, which logs to the same file
    lifetime   seconds after which it ends whatever happens (30)

LOG gets one JSON object a line: `event`, `time`, `process`, `role`, and the details of the event.
On POSIX each process holds a lock on `LOG.PROCESS`, which shows its death even to another PID namespace.
"""

import json
import os
import signal
import sys
import threading
import time

_LIFETIME_SECONDS = 30
_METHOD_NOT_FOUND = {"code": -32601, "message": "Method not found"}

TYPE_CHECKING = False  # Importing `typing` would add a third to the time that a start takes.
if TYPE_CHECKING:
    from typing import Any, NoReturn


class LoggedProcess:
    """This process, as one that writes to LOG and does not outlive its test for long."""

    def __init__(self, log_file: str, role: str) -> None:
        self._log_file = os.open(log_file, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        if sys.platform != "win32":
            import fcntl

            fcntl.flock(os.open(f"{log_file}.{os.getpid()}", os.O_WRONLY | os.O_CREAT, 0o600), fcntl.LOCK_EX)
        self.role = role

    def log(self, event: str, **details: object) -> None:
        entry = {"event": event, "time": time.time(), "process": os.getpid(), "role": self.role, **details}
        os.write(self._log_file, f"{json.dumps(entry)}\n".encode())

    def end(self, event: str, status: int = 0) -> "NoReturn":
        self.log(event)
        os._exit(status)

    def expire_after(self, seconds: float) -> threading.Timer:
        deadline = threading.Timer(seconds, self.end, ["expired"])
        deadline.start()
        return deadline


def send(message: "dict[str, Any]") -> None:
    """One line of compact UTF-8 JSON."""
    line = json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False, separators=(",", ":"))
    # A lone surrogate has no UTF-8 form, and its backslash form is also its JSON form.
    sys.stdout.buffer.write(f"{line}\n".encode(errors="backslashreplace"))
    sys.stdout.buffer.flush()


class Server(LoggedProcess):
    def __init__(self, plan_file: str, log_file: str, role: str = "server") -> None:
        super().__init__(log_file, role)
        with open(plan_file, encoding="utf-8") as file:  # noqa: PTH123
            self._plan: dict[str, Any] = json.load(file)
        self._pages = self._plan.get("pages", [[]])
        # A client may first start a copy only to ask for its versions. That one need not be hard to end.
        self._survives: list[str] = []

    def run(self) -> None:
        signal.signal(signal.SIGTERM, self._on_sigterm)
        deadline = self.expire_after(self._plan.get("lifetime", _LIFETIME_SECONDS))
        self.log("start", environment=dict(os.environ), cwd=os.getcwd())  # noqa: PTH109
        if self.role == "server":
            self._serve()
        deadline.join()

    def _serve(self) -> None:
        if banner := self._plan.get("banner"):
            print(banner, flush=True)
        for line in sys.stdin.buffer:
            message = json.loads(line)
            self.log("message", message=message)
            if "id" in message and (reply := self._reply(message["method"], message.get("params") or {})):
                send({"id": message["id"], **reply})
        if "eof" not in self._survives:
            self.end("eof")
        self.log("eof")

    def _reply(self, method: str, params: "dict[str, Any]") -> "dict[str, Any] | None":
        if method == "initialize":
            self._survives = self._plan.get("survives", [])
            if self._plan.get("helper"):
                _start_helper()
            return {
                "result": {
                    "protocolVersion": params["protocolVersion"],
                    "capabilities": {"tools": {"listChanged": True}},
                    "serverInfo": {"name": "dshrig-fake", "version": "1"},
                }
            }
        if method == "tools/list":
            page = int(params.get("cursor", 0))
            more = {"nextCursor": str(page + 1)} if page + 1 < len(self._pages) else {}
            return {"result": {"tools": self._pages[page], **more}}
        if method == "tools/call":
            return self._call(params["name"])
        return {"error": _METHOD_NOT_FOUND}

    def _call(self, name: str) -> "dict[str, Any] | None":
        if name == self._plan.get("fatal"):
            self.end("crash")
        if "relisted" in self._plan:
            self._pages = self._plan.pop("relisted")
            send({"method": "notifications/tools/list_changed"})
        default = {"result": {"content": [{"type": "text", "text": f"ran {name}"}]}}
        reply: dict[str, Any] | None = self._plan.get("replies", {}).get(name, default)
        return reply

    def _on_sigterm(self, *_: object) -> None:
        if "sigterm" not in self._survives:
            self.end("sigterm")
        self.log("sigterm")


def _start_helper() -> None:
    import subprocess

    nothing = subprocess.DEVNULL
    argv = [sys.executable, "-I", "-S", *sys.argv, "helper"]
    subprocess.Popen(argv, stdin=nothing, stdout=nothing, stderr=nothing)


if __name__ == "__main__":
    Server(*sys.argv[1:]).run()
