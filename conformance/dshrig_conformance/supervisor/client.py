"""A started program, from the side of the MCP client that holds its pipes."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
import pytest

from dshrig_conformance.supervisor.processes import is_alive
from dshrig_conformance.waiting import PATIENCE, within

# The supervisor's first process need not be the one that ends the tree, and a kill takes a moment to land.
_AFTER_EXIT_SECONDS = 4
_CHUNK = 1 << 14


def request(name: str, method: str, /, **params: object) -> bytes:
    return json.dumps({"jsonrpc": "2.0", "id": name, "method": method, "params": params}).encode() + b"\n"


EVALUATION = request("evaluation", "tools/call", name="WolframLanguageEvaluator", arguments={"code": "1+1"})


class Client:
    def __init__(self, argv: Sequence[str], stderr: Path, **popen: Any) -> None:
        self._stderr = stderr
        with stderr.open("wb") as file:
            streams: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": file}
            self.process = subprocess.Popen(argv, bufsize=0, **streams | popen)
        self.identity = psutil.Process(self.process.pid)
        # The kernel and its descendants, with their roles.
        self.tree: dict[psutil.Process, str] = {}
        self.before_read: Callable[[], object] = lambda: None
        self._stdout = bytearray()
        self._pings = 0
        self._hanging_up = False
        # Threads, because a faulty supervisor can block a read or a write for good.
        self._writer = ThreadPoolExecutor(1)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def stdout(self) -> bytes:
        return bytes(self._stdout)

    @property
    def stderr(self) -> bytes:
        return self._stderr.read_bytes()

    def send(self, data: bytes) -> None:
        self._writer.submit(self._write, data)

    def close_stdin(self) -> None:
        """After all that was sent."""
        if self.process.stdin:
            self._writer.submit(self.process.stdin.close)

    def hang_up(self, last_request: bytes) -> None:
        """Close both pipes, as the death of the client does. It happens as the reply begins to arrive."""
        self._hanging_up = True
        self.send(last_request)
        self._reader.join(PATIENCE)
        self.close_stdin()

    def receives(self, data: bytes) -> bool:
        within(PATIENCE, lambda: data in self._stdout or not self._reader.is_alive())
        return data in self._stdout

    def answers(self) -> bool:
        self._pings += 1
        self.send(request(f"ping-{self._pings}.", "ping"))
        return self.receives(b"ping-%d." % self._pings)

    def exit_status(self) -> int:
        if not within(PATIENCE, lambda: self.process.poll() is not None):
            pytest.fail(f"The supervisor was still running after {PATIENCE} s.")
        return int(self.process.returncode)

    def whole_stdout(self) -> bytes:
        self._reader.join(PATIENCE)
        if self._reader.is_alive():
            pytest.fail(f"The supervisor's stdout was still open after {PATIENCE} s.")
        return self.stdout

    def living(self) -> list[str]:
        return sorted(role for process, role in self.tree.items() if is_alive(process))

    def survivors(self) -> list[str]:
        """The roles of those that are left once the supervisor has exited."""
        self.exit_status()
        within(_AFTER_EXIT_SECONDS, lambda: not self.living())
        return self.living()

    def release(self) -> None:
        """For when the other ends of the pipes are gone."""
        self.process.kill()
        self.process.wait()
        self.close_stdin()
        self._writer.shutdown(wait=False)

    def _write(self, data: bytes) -> None:
        assert self.process.stdin
        rest = memoryview(data)
        while rest:
            rest = rest[os.write(self.process.stdin.fileno(), rest[:_CHUNK]) :]

    def _read(self) -> None:
        assert self.process.stdout
        with self.process.stdout as stream, suppress(OSError):
            while chunk := stream.read(_CHUNK):
                self._stdout += chunk
                if self._hanging_up:
                    return
                self.before_read()


def skip_on_windows(what: str) -> None:
    if sys.platform == "win32":
        pytest.skip(f"Windows has no {what}.")
