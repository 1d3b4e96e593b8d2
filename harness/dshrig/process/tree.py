"""Start a program so that it and all its descendants can be ended together."""

import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from subprocess import DEVNULL
from typing import IO, Any, Literal, Self

import psutil

from dshrig.process.bounds import Bounds, Meter, Resource
from dshrig.process.interrupts import raise_if_interrupted, stopping_on_signal, uninterrupted
from dshrig.process.jail import Jail

if sys.platform == "win32":
    from dshrig.process.windows_job import WindowsJob
else:
    from dshrig.process.posix_session import PosixSession


Stream = int | IO[Any] | None

_live: set["ProcessTree"] = set()


class ProcessTree:
    """A running program and its descendants. Leaving the `with` block ends them all.

    A program that cannot be started raises OSError, jailed or not. Pipes are the caller's to close.
    """

    # Why the tree was ended before its time.
    exceeded: Resource | Literal["time"] | None = None

    def __init__(
        self,
        argv: Sequence[str | Path],
        *,
        cwd: Path,
        env: Mapping[str, str],
        stdin: Stream = DEVNULL,
        stdout: Stream = DEVNULL,
        stderr: Stream = DEVNULL,
        pass_fds: Sequence[int] = (),
        jail: Jail | None = None,
        bounds: Bounds | None = None,
    ) -> None:
        words = [os.fspath(word) for word in argv]
        popen = {"cwd": cwd, "stdin": stdin, "stdout": stdout, "stderr": stderr, "pass_fds": pass_fds}
        self._lock = threading.Lock()
        self._ended = threading.Event()
        self._meter = Meter(bounds) if bounds else None
        self._program: psutil.Process | None = None
        with uninterrupted(), self._lock:
            # Registered before the check, so a signal either refuses this tree or finds it.
            _live.add(self)
            try:
                raise_if_interrupted()
                if sys.platform == "win32":
                    self._owner = WindowsJob(words, env, **popen)
                else:
                    self._owner = PosixSession(words, env, jail, **popen)
            except BaseException:
                _live.discard(self)
                raise
            self.process: subprocess.Popen[bytes] = self._owner.process
            with suppress(psutil.NoSuchProcess):
                self._program = psutil.Process(self._owner.program_pid)
        if self._meter:
            threading.Thread(target=self._hold_to_bounds, args=(self._meter,), daemon=True).start()

    def wait(self, seconds: float) -> int:
        """The program's status. The tree is ended if it takes longer."""
        # Popen.wait(timeout) polls, and would notice the exit up to 50 ms late.
        timer = threading.Timer(seconds, self._end_for, ("time",))
        timer.daemon = True
        timer.start()
        try:
            status = self.process.wait()
        finally:
            timer.cancel()
        # It may have filled its folder since the last look.
        self.exceeded = self.exceeded or (self._meter.last_look() if self._meter else None)
        return status

    def _hold_to_bounds(self, meter: Meter) -> None:
        if exceeded := meter.watch(self.process.pid, self._ended):
            self._end_for(exceeded)

    def _end_for(self, exceeded: Resource | Literal["time"]) -> None:
        self.exceeded = exceeded
        self.end()

    def program(self) -> psutil.Process:
        """The program itself, where `process` may be its launcher. Raises NoSuchProcess once it is gone."""
        if self._program is None or not self._program.is_running():
            raise psutil.NoSuchProcess(self._owner.program_pid)
        return self._program

    def end(self) -> None:
        """Kill every process of the tree and wait until they are gone. Any thread may call it, repeatedly."""
        self._ended.set()
        with uninterrupted(), self._lock:
            if self in _live:
                try:
                    self._owner.end()
                finally:
                    _live.discard(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.end()
        # Otherwise the caller would take a program that the signal ended for one that crashed.
        raise_if_interrupted()


def run(
    argv: Sequence[str | Path],
    *,
    cwd: Path,
    env: Mapping[str, str],
    timeout: float,
    jail: Jail | None = None,
    bounds: Bounds | None = None,
) -> subprocess.CompletedProcess[str]:
    """Run a program to its end, then end whatever it left behind."""
    # Files, unlike pipes, never fill up and need no end-of-file from a descendant that inherited them.
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        with ProcessTree(argv, cwd=cwd, env=env, stdout=out, stderr=err, jail=jail, bounds=bounds) as tree:
            status = tree.wait(timeout)
        stdout, stderr = _text(out), _text(err)
    words = [os.fspath(word) for word in argv]
    if bounds and tree.exceeded and tree.exceeded != "time":
        status, stderr = status or 1, f"Error: it took {bounds.passed(tree.exceeded)}\n{stderr}"
    if tree.exceeded == "time":
        raise subprocess.TimeoutExpired(words, timeout, stdout, stderr)
    return subprocess.CompletedProcess(words, status, stdout, stderr)


def ending_on_signal() -> AbstractContextManager[None]:
    """For the main thread: SIGINT, SIGTERM and SIGHUP end every tree and raise KeyboardInterrupt.

    From then on, starting or leaving a tree raises Interrupted in any thread, and signals are ignored.
    """
    return stopping_on_signal(_end_all)


def _end_all() -> None:
    for tree in _live.copy():
        tree.end()


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode("utf-8", errors="replace")
