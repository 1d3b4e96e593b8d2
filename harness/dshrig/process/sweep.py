"""Find and kill a POSIX process tree by its session, its environment marker and its parent links.

As a script, it takes the marker and, if known, the pid of the session's leader.
"""

import os
import sys
import time
from collections import defaultdict
from contextlib import suppress

import psutil

assert sys.platform != "win32"

_DEATH_SECONDS = 10


def kill_tree(marker: str, session: int | None) -> None:
    """Return once every member is dead."""
    dying = []
    for member in _freeze_members(marker, session):
        with suppress(psutil.Error):
            member.kill()
            dying.append(member)
    deadline = time.monotonic() + _DEATH_SECONDS
    while (dying := [member for member in dying if _is_alive(member)]) and time.monotonic() < deadline:
        time.sleep(0.001)


def _freeze_members(marker: str, session: int | None) -> list[psutil.Process]:
    """A stopped process cannot fork, and its children keep the parent link that identifies them."""
    members: list[psutil.Process] = []
    children = defaultdict(list)
    seen: set[int] = set()
    # No member can be in the kernel's session or in ours, and asking for the session is cheap.
    foreign_sessions = (0, os.getsid(0))
    while unseen := set(psutil.pids()) - seen:
        seen |= unseen
        found = []
        for pid in unseen:
            with suppress(psutil.Error, OSError):
                if (its_session := os.getsid(pid)) in foreign_sessions:
                    continue
                process = psutil.Process(pid)
                if its_session == session or _has_marker(process, marker):
                    found.append(process)
                else:
                    children[process.ppid()].append(process)
        for member in members:
            found.extend(children.pop(member.pid, ()))
        for member in found:
            found.extend(children.pop(member.pid, ()))
            with suppress(psutil.Error):
                member.suspend()
        members += found
    return members


def _has_marker(process: psutil.Process, marker: str) -> bool:
    try:
        return marker in process.environ()
    except (psutil.Error, OSError):
        return False


def _is_alive(process: psutil.Process) -> bool:
    try:
        # A process shows as a zombie while its other threads still hold its files and ports.
        return process.is_running() and (
            process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
        )
    except psutil.Error:
        return False


if __name__ == "__main__":
    kill_tree(sys.argv[1], int(sys.argv[2]) if sys.argv[2] else None)
