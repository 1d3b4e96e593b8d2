"""The supervised tree on Windows."""

import ctypes
import msvcrt
import os
import queue
import signal
import sys
import time
from contextlib import suppress
from ctypes import wintypes

from dshrig.reference.wolfram.supervisor.diagnostics import say

if sys.platform == "win32":
    from dshrig.process.windows_handle import kernel32
    from dshrig.process.windows_job import WindowsJob, bind_descendants_to_this_process

assert sys.platform == "win32"

_DESCENDANT_POLL_SECONDS = 0.01


class StopSignals:
    """Ctrl-C, Ctrl-Break and a closing console. Python's own handlers would not wake a waiting thread."""

    def __init__(self) -> None:
        self._received: queue.SimpleQueue[int] = queue.SimpleQueue()
        self._handler = ctypes.WINFUNCTYPE(wintypes.BOOL, wintypes.DWORD)(self._on_event)
        kernel32.SetConsoleCtrlHandler(self._handler, True)

    def next(self) -> int:
        return self._received.get()

    def _on_event(self, event: int) -> bool:
        self._received.put(signal.SIGINT if event == signal.CTRL_C_EVENT else signal.SIGBREAK)
        # For a closing console, Windows ends the process as soon as this returns.
        if event not in (signal.CTRL_C_EVENT, signal.CTRL_BREAK_EVENT):
            time.sleep(5)
        return True


class Child:
    """Runs in a Job Object, on the supervisor's own stdout and stderr."""

    def __init__(self, command: list[str], marker: str) -> None:
        self._marker = marker
        # The client's SIGTERM is TerminateProcess, which can come at any point of the start-up.
        with suppress(OSError):
            bind_descendants_to_this_process()
        msvcrt.setmode(0, os.O_BINARY)
        source, self.stdin = os.pipe()
        self._job = WindowsJob(command, {**os.environ, marker: "1"}, stdin=source, stdout=1, stderr=2)
        os.close(source)
        self.pid = self._job.program_pid
        if self._job.refusal:
            say(f"Windows gave no Job Object ({self._job.refusal}), so taskkill will end the tree.")

    @property
    def status(self) -> int | None:
        """Signed, as an exit code must be: Windows reports a crash with the top bit set."""
        code = self._job.process.returncode
        return None if code is None else ctypes.c_int32(code).value

    def await_exit(self) -> None:
        self._job.process.wait()

    def await_descendants(self) -> None:
        # The job's handle is closed once the grace is over.
        with suppress(OSError):
            while not self._job.is_empty():
                time.sleep(_DESCENDANT_POLL_SECONDS)

    def prepare_end(self) -> None:
        """Load the sweep while the grace runs, not after it."""
        if self._job.refusal:
            import dshrig.process.windows_sweep  # noqa: F401

    def end(self) -> bool:
        """Whether anything had to be killed."""
        was_forced = not self._job.is_empty()
        self._job.end()
        if self._job.refusal:
            from dshrig.process.windows_sweep import kill_marked

            # taskkill finds no descendant whose parent has gone.
            was_forced |= bool(kill_marked(self._marker))
        return was_forced
