"""Kill what is left of a Windows process tree that no Job Object holds."""

import os
import sys
from contextlib import suppress

import psutil

if sys.platform == "win32":
    from dshrig.process.windows_handle import opened, start_time, terminate
    from dshrig.process.windows_job import taskkill

assert sys.platform == "win32"


def kill_marked(marker: str) -> set[int]:
    """Return the pids of the processes that carried the marker, once all are dead."""
    killed: set[int] = set()
    while found := {pid for pid in psutil.pids() if pid != os.getpid() and _kill_if_marked(pid, marker)}:
        killed |= found
    return killed


def kill_verified(pid: int, started: int) -> set[int]:
    """End the process with that start time, and its descendants."""
    with suppress(ProcessLookupError), opened(pid):
        if start_time(pid) == started:
            taskkill(pid)
            terminate(pid)
            return {pid}
    return set()


def _kill_if_marked(pid: int, marker: str) -> bool:
    with suppress(ProcessLookupError, PermissionError), opened(pid):
        if start_time(pid) is not None and _has_marker(pid, marker):
            terminate(pid)
            return True
    return False


def _has_marker(pid: int, marker: str) -> bool:
    # System processes refuse to be read, each with an error of its own.
    with suppress(psutil.Error, OSError):
        return marker in psutil.Process(pid).environ()
    return False
