"""An MCP client on an adapter's stdio. It reads raw lines, since an SDK would hide what is not protocol."""

import itertools
import json
import os
import queue
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import psutil

from dshrig.process.marker import new_marker
from dshrig.process.tree import ProcessTree
from dshrig_conformance.template import and_said

Message = dict[str, Any]
# Returns the result, or None to leave the request unanswered.
Handler = Callable[[Message], Message | None]

# CLAT's handshake timeout. Only idle seconds count, so that a loaded machine fails no sound adapter.
IDLE_SECONDS = 10
BUSY_SECONDS = 60
# Seconds of processor time: more than an idle program uses in IDLE_SECONDS.
_SIGN_OF_WORK = 0.15
_MAX_LINE = 8 * 1024 * 1024
_MAX_STDERR = 1024 * 1024
_MAX_STRAY_LINES = 1000


class Refusal(Exception):
    """Raised by a handler, and sent as a JSON-RPC error."""


class Client:
    def __init__(self, argv: Sequence[str], handlers: dict[str, Handler]) -> None:
        self.handlers = handlers
        self.requests: list[Message] = []
        self.stray_lines: list[bytes] = []
        self.stderr = ""
        # Something that was waited for did not come, and whether that was a reply.
        self.has_stalled = self.owes_reply = False
        self._replies: dict[object, Message] = {}
        self._ids = itertools.count(1)
        self._open_streams = {"stdout", "stderr"}
        # Bounded, so that an adapter that floods a stream fills its pipe and not our memory.
        self._incoming: queue.Queue[tuple[str, bytes]] = queue.Queue(64)
        self._outgoing: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        pipe = subprocess.PIPE
        self._marker = new_marker()
        env = {**os.environ, self._marker: "1"}
        self._tree = ProcessTree(argv, cwd=Path.cwd(), env=env, stdin=pipe, stdout=pipe, stderr=pipe)
        self._process = self._tree.process
        threading.Thread(target=self._write, daemon=True).start()
        for stream in (("stdout", self._process.stdout), ("stderr", self._process.stderr)):
            threading.Thread(target=self._read, args=stream, daemon=True).start()

    @property
    def has_exited(self) -> bool:
        return self._process.poll() is not None

    def send(self, method: str, params: Message) -> int:
        request_id = next(self._ids)
        self._post({"id": request_id, "method": method, "params": params})
        return request_id

    def notify(self, method: str, params: Message) -> None:
        self._post({"method": method, "params": params})

    def reply_or_none(self, request_id: int, what: str) -> Message | None:
        """None if the adapter ended instead."""
        self.owes_reply = True
        self.wait(f"answer {what}", lambda: request_id in self._replies or self._has_ended())
        self.owes_reply = False
        return self._replies.pop(request_id, None)

    def reply(self, method: str, params: Message) -> Message:
        reply = self.reply_or_none(self.send(method, params), method)
        if reply is None:
            raise AssertionError(f"The adapter did not answer {method}: {self.ending()}")
        return reply

    def result(self, method: str, params: Message) -> Message:
        reply = self.reply(method, params)
        if not isinstance(result := reply.get("result"), dict):
            raise AssertionError(f"The adapter answered {method} with {reply}")
        return result

    def asked(self, method: str) -> list[Message]:
        """The parameters of each such request that the adapter has sent."""
        return [request.get("params", {}) for request in self.requests if request["method"] == method]

    def wait_for_stderr(self, text: str) -> None:
        self.wait(f"write {text!r} to stderr", lambda: text in self.stderr)

    def wait(self, what: str, has_happened: Callable[[], object]) -> None:
        """Answers the adapter's requests meanwhile. `what` completes "The adapter did not"."""
        started = checked = active = time.monotonic()
        work = 0.0
        while not has_happened():
            if self._has_ended() and not has_happened():
                raise AssertionError(f"The adapter did not {what}: {self.ending()}")
            with suppress(queue.Empty):
                self._take(*self._incoming.get(timeout=0.05))
            if (now := time.monotonic()) > checked + 1:
                checked = now
                if abs((used := self._processor_seconds()) - work) > _SIGN_OF_WORK:
                    active, work = now, used
                if now > min(active + IDLE_SECONDS, started + BUSY_SECONDS) and not has_happened():
                    self.has_stalled = True
                    raise AssertionError(f"The adapter did not {what} in {now - started:.0f} s.")

    def hang_up(self) -> None:
        """Closes the adapter's stdin, and waits for its exit and its last words."""
        self._outgoing.put(b"")
        self.wait("exit at the end of its input", self._has_ended)

    def processes(self) -> list[psutil.Process]:
        with suppress(psutil.Error):
            root = psutil.Process(self._process.pid)
            return [] if self.has_exited else [root, *root.children(recursive=True)]
        return []

    def marked_processes(self) -> set[psutil.Process]:
        """Those that inherited the adapter's environment, even if they are no longer its descendants."""
        found = psutil.process_iter(["environ"], ad_value={})
        return {process for process in found if self._marker in process.info["environ"]}

    @property
    def status(self) -> int | None:
        return self._process.poll()

    def ending(self) -> str:
        return f"it exited with status {self.status}{and_said(self.stderr.encode())}"

    def close(self) -> None:
        self._outgoing.put(b"")
        # A sound adapter removes its temporary files on the way out.
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(0 if self.has_stalled else 3)
        self._tree.end()

    def _has_ended(self) -> bool:
        """A process that it left behind may hold its streams open, so their end is not waited for long."""
        if not self.has_exited:
            return False
        deadline = time.monotonic() + 2
        while self._open_streams and time.monotonic() < deadline:
            with suppress(queue.Empty):
                self._take(*self._incoming.get(timeout=0.1))
        self._open_streams.clear()
        return True

    def _processor_seconds(self) -> float:
        total = 0.0
        for process in self.processes():
            with suppress(psutil.Error):
                total += sum(process.cpu_times()[:2])
        return total

    def _take(self, stream: str, line: bytes) -> None:
        if not line:
            self._open_streams.discard(stream)
        elif stream == "stderr":
            self.stderr = (self.stderr + line.decode(errors="replace"))[-_MAX_STDERR:]
        elif (message := _parse(line)) is None:
            self.stray_lines.append(line[:200])
            if len(self.stray_lines) > _MAX_STRAY_LINES:
                self.has_stalled = True
                raise AssertionError(f"The adapter floods stdout with lines such as {line[:200]!r}.")
        elif "method" not in message:
            self._replies[message.get("id")] = message
        elif "id" in message:
            self.requests.append(message)
            self._answer(message)

    def _answer(self, request: Message) -> None:
        handler = self.handlers.get(request["method"])
        if handler is None:
            self._post({"id": request["id"], "error": {"code": -32601, "message": "Method not found"}})
            return
        try:
            if (result := handler(request.get("params", {}))) is not None:
                self._post({"id": request["id"], "result": result})
        except Refusal as refusal:
            self._post({"id": request["id"], "error": {"code": -32000, "message": str(refusal)}})

    def _post(self, message: Message) -> None:
        self._outgoing.put(json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False).encode() + b"\n")

    def _write(self) -> None:
        assert self._process.stdin
        with suppress(OSError), self._process.stdin as stdin:
            for line in iter(self._outgoing.get, b""):
                stdin.write(line)
                stdin.flush()

    def _read(self, name: str, stream: IO[bytes]) -> None:
        with stream:
            while line := stream.readline(_MAX_LINE):
                self._incoming.put((name, line))
        self._incoming.put((name, b""))


def _parse(line: bytes) -> Message | None:
    with suppress(ValueError, RecursionError):
        message = json.loads(line)
        if (
            isinstance(message, dict)
            and message.get("jsonrpc") == "2.0"
            and message.keys() & {"method", "result", "error"}
        ):
            return message
    return None
