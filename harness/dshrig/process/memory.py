"""Wait for a process tree, and stop waiting once it holds too much memory.

An rlimit cannot do this: V8 and Chromium reserve terabytes, and it would count each process apart.
"""

import subprocess
import time
from contextlib import suppress
from typing import Literal

import psutil

_WEIGH_SECONDS = 0.05
# Finding the descendants means reading the whole process table.
_CENSUS_SECONDS = 0.5


def wait_within(
    process: subprocess.Popen[bytes], seconds: float, memory_bytes: int
) -> Literal["time", "memory"] | None:
    """The limit that the tree went past, or None once its program has ended. The caller ends the tree."""
    deadline, next_census = time.monotonic() + seconds, 0.0
    members: set[psutil.Process] = set()
    while (now := time.monotonic()) < deadline:
        if now >= next_census:
            # One that has lost its parent since the last census still counts.
            members = {member for member in members if member.is_running()}
            with suppress(psutil.Error):
                root = psutil.Process(process.pid)
                members |= {root, *root.children(recursive=True)}
            next_census = now + _CENSUS_SECONDS
        if sum(map(_own_bytes, members)) > memory_bytes:
            return "memory"
        with suppress(subprocess.TimeoutExpired):
            process.wait(_WEIGH_SECONDS)
            return None
    return "time"


def _own_bytes(process: psutil.Process) -> int:
    try:
        usage = process.memory_info()
    except psutil.Error:
        return 0
    # Where the system tells, a program file that a browser's processes share is left out.
    return int(usage.rss - getattr(usage, "shared", 0))
