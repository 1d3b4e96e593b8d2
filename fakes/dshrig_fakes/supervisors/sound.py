"""A supervisor that shares no code with the reference. Each method is one duty that a fault can neglect."""

import json
import os
import secrets
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import psutil


class Sound:
    stop_signals: tuple[str, ...] = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
    refused_grace_ms: float = 2000
    longest_wait_ms: float = 1500
    record_mode = 0o600
    child: subprocess.Popen[bytes]

    def __init__(self, state_dir: Path) -> None:
        self.state_dir = state_dir
        self.marker = f"SUPERVISED_{secrets.token_hex(8).upper()}"
        # Unlike an Event, it may be used in a signal handler.
        self.stops: SimpleQueue[object] = SimpleQueue()
        self.input: SimpleQueue[bytes] = SimpleQueue()

    def supervise(self, argv: list[str], grace_ms: int) -> int:
        if grace_ms >= self.refused_grace_ms:
            print("The client sends SIGTERM after 2000 ms, so the grace must be shorter.", file=sys.stderr)
            return 2
        for number in signal.Signals:
            if number.name in self.stop_signals:
                signal.signal(number, lambda *_: self.stops.put("signal"))
        try:
            self.child = self.spawn(argv)
        except OSError as error:
            return self.spawn_failed(error)
        record = self.write_record(argv)
        _in_thread(self.feed_child)
        output = _in_thread(self.relay_output)
        _in_thread(self.read_input, then=self.stops)
        _in_thread(self.await_child, then=self.stops)
        self.stops.get()
        self.close_child_stdin()
        with suppress(subprocess.TimeoutExpired):
            self.child.wait(self.grace_seconds(grace_ms))
        self.end_tree()
        self.drain(output)
        record.unlink(missing_ok=True)
        return self.exit_status(self.child.wait())

    def spawn(self, argv: list[str], **changes: Any) -> subprocess.Popen[bytes]:
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        apart: dict[str, Any] = {"env": {**os.environ, self.marker: "1"}, "start_new_session": True}
        return subprocess.Popen(argv, **pipes | apart | changes)

    def spawn_failed(self, error: OSError) -> int:
        print(error, file=sys.stderr)
        return 127

    def chunks(self, descriptor: int) -> Iterable[bytes]:
        return iter(lambda: os.read(descriptor, 1 << 16), b"")

    def read_input(self) -> None:
        with suppress(OSError):
            for chunk in self.chunks(0):
                self.input.put(chunk)

    def feed_child(self) -> None:
        assert self.child.stdin
        with suppress(OSError), self.child.stdin as pipe:
            for chunk in iter(self.input.get, b""):
                write_all(pipe.fileno(), chunk)

    def relay_output(self) -> None:
        assert self.child.stdout
        with suppress(OSError):
            for chunk in self.chunks(self.child.stdout.fileno()):
                self.emit(chunk)

    def emit(self, chunk: bytes) -> None:
        write_all(1, chunk)

    def await_child(self) -> None:
        self.child.wait()

    def close_child_stdin(self) -> None:
        self.input.put(b"")

    def grace_seconds(self, grace_ms: int) -> float:
        return min(grace_ms, self.longest_wait_ms) / 1000

    def end_tree(self) -> None:
        self.child.kill()
        self.end_marked(self.marker)

    def end_marked(self, marker: str) -> None:
        kill_where(lambda process: marker in process.environ())

    def drain(self, output: threading.Thread) -> None:
        output.join(10)

    def exit_status(self, returncode: int) -> int:
        return returncode if returncode >= 0 else 128 - returncode

    def write_record(self, argv: list[str]) -> Path:
        facts = {"supervisor": _identity(os.getpid()), "child": _identity(self.child.pid)}
        path = self.state_dir / f"{self.marker}.json"
        path.touch()
        path.chmod(self.record_mode)
        path.write_text(json.dumps({**facts, "marker": self.marker, "argv": argv}), encoding="utf-8")
        return path

    def reclaim(self) -> None:
        for path, record in {path: self.read_record(path) for path in self.state_dir.glob("*.json")}.items():
            if record and not self.is_supervised(record):
                self.end_orphan(record)
                path.unlink()

    def read_record(self, path: Path) -> Any:
        with suppress(ValueError):
            return json.loads(path.read_bytes())
        return None

    def is_supervised(self, record: Any) -> bool:
        pid, started = record["supervisor"]
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(pid)
            return bool(process.create_time() == started and process.status() != psutil.STATUS_ZOMBIE)
        return False

    def end_orphan(self, record: Any) -> None:
        self.end_marked(record["marker"])


def write_all(descriptor: int, data: bytes) -> None:
    while data:
        data = data[os.write(descriptor, data) :]


def kill_where(is_target: Callable[[psutil.Process], bool]) -> None:
    """Until none is left, as one may have forked meanwhile."""
    while True:
        found = False
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if process.pid != os.getpid() and is_target(process):
                    process.kill()
                    found = True
        if not found:
            return
        time.sleep(0.01)


def _identity(pid: int) -> tuple[int, float]:
    return pid, psutil.Process(pid).create_time()


def _in_thread(work: Callable[[], None], then: "SimpleQueue[object] | None" = None) -> threading.Thread:
    def run() -> None:
        work()
        if then:
            then.put(work)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return thread
