"""The kernel's serial loop, with the places where a behaviour can change it."""

import json
import os
import sys
import threading
import time

from dshrig_fakes.kernel.catalog import DEFAULT_SERVER, SERVERS
from dshrig_fakes.kernel.replies import Replies
from dshrig_fakes.mcp_server import LoggedProcess, send

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import NoReturn

_LIFETIME_SECONDS = 120
_PAUSE_SECONDS = 0.1


class Kernel(LoggedProcess):
    def __init__(self, executable: str, log_file: str, role: str) -> None:
        super().__init__(log_file, role)
        self.executable = executable
        self.lifetime: float = _LIFETIME_SECONDS
        self.server = os.environ.get("MCP_SERVER_NAME", DEFAULT_SERVER)
        self.lines: Iterable[bytes] = sys.stdin.buffer
        self.exit_status = 0
        self.before_loop: list[Callable[[], object]] = []
        self.on_call: list[Callable[[list[dict[str, str]]], object]] = []
        self.before_leaving: list[Callable[[], object]] = []

    def serve(self) -> "NoReturn":
        for hook in self.before_loop:
            hook()
        if self.server not in SERVERS:
            print(f'No MCPServerObject found for name "{self.server}".', flush=True)
            linger()
        replies = Replies(self.server, self.on_call)
        for line in self.lines:
            if line.rstrip(b"\r\n") == b"Quit":
                self.end("quit", self.exit_status)
            self._handle(line, replies)
            if sys.platform != "win32" and os.getppid() == 1:
                self.leave("orphaned")
        self.leave("eof")

    def leave(self, cause: str) -> "NoReturn":
        self.log(cause)
        for hook in self.before_leaving:
            hook()
        self.end("exit", self.exit_status)

    def _handle(self, line: bytes, replies: Replies) -> None:
        try:
            message = json.loads(line)
        except ValueError:
            message = None
        if isinstance(message, dict):
            self.log("request", message=message)
        if not isinstance(message, dict) or "id" not in message:
            time.sleep(_PAUSE_SECONDS)
            return
        reply = replies.to(message.get("method"), message.get("params") or {})
        try:
            send({"id": message["id"], **reply})
        except OSError:
            # The end of stdout is no reason to leave, or it would hide a supervisor that ends nothing.
            self.log("stdout-closed")


def linger() -> "NoReturn":
    """Until the lifetime is over."""
    while True:
        threading.Event().wait()
