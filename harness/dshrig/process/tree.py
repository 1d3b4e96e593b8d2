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
from typing import IO, Any, Self

import psutil

from dshrig.process.interrupts import Interrupted, raise_if_interrupted, stopping_on_signal, uninterrupted
from dshrig.process.jail import Jail

if sys.platform == "win32":
    from dshrig.process.windows_job import WindowsJob
else:
    from dshrig.process.posix_session import PosixSession

__all__ = ["Interrupted", "ProcessTree", "ending_on_signal", "run"]

Stream = int | IO[Any] | None

_live: set["ProcessTree"] = set()


class ProcessTree:
    """A running program and its descendants. Leaving the `with` block ends them all.

    A program that cannot be started raises OSError, jailed or not. Pipes are the caller's to close.
    """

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
    ) -> None:
        words = [os.fspath(word) for word in argv]
        popen = {"cwd": cwd, "stdin": stdin, "stdout": stdout, "stderr": stderr, "pass_fds": pass_fds}
        self._lock = threading.Lock()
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

    def program(self) -> psutil.Process:
        """The program itself, where `process` may be its launcher. Raises NoSuchProcess once it is gone."""
        if self._program is None or not self._program.is_running():
            raise psutil.NoSuchProcess(self._owner.program_pid)
        return self._program

    def end(self) -> None:
        """Kill every process of the tree and wait until they are gone. Any thread may call it, repeatedly."""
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
) -> subprocess.CompletedProcess[str]:
    """Run a program to its end, then end whatever it left behind."""
    expired = threading.Event()
    # Files, unlike pipes, never fill up and need no end-of-file from a descendant that inherited them.
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        with ProcessTree(argv, cwd=cwd, env=env, stdout=out, stderr=err, jail=jail) as tree:

            def expire() -> None:
                expired.set()
                tree.end()

            # Popen.wait(timeout) polls, and would notice the exit up to 50 ms late.
            timer = threading.Timer(timeout, expire)
            timer.daemon = True
            timer.start()
            try:
                status = tree.process.wait()
            finally:
                timer.cancel()
        stdout, stderr = _text(out), _text(err)
    words = [os.fspath(word) for word in argv]
    if expired.is_set():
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
