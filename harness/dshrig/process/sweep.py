"""Find and kill a POSIX process tree by its session, its marker and its parent links.

As a script, it takes the marker and, if known, the pid of the session's leader.
"""

import os
import signal
import sys
import time
from collections import defaultdict
from contextlib import suppress

import psutil

from dshrig.process import marker as markers
from dshrig.process.identity import start_time

if sys.platform != "win32":
    from dshrig.process.identity import send_signal

assert sys.platform != "win32"

_DEATH_SECONDS = 10
_GONE_OR_FOREIGN = (ProcessLookupError, PermissionError, psutil.NoSuchProcess, psutil.AccessDenied)


def kill_tree(marker: str, session: int | None, *, reaper: int | None = None) -> set[int]:
    """Return the members' pids once all are dead. Raises OSError if one may be left.

    `reaper` is a subreaper that started the tree: its children are members too.
    """
    killed: set[int] = set()
    deadline = time.monotonic() + _DEATH_SECONDS
    while True:
        members, failures = _freeze_members(marker, session, reaper)
        for pid, started in list(members.items()):
            try:
                send_signal(pid, started, signal.SIGKILL)
            except OSError as error:
                failures.append(OSError(error.errno, f"process {pid} cannot be ended: {error.strerror}"))
                del members[pid]
        killed.update(members)
        for pid, started in members.items():
            while start_time(pid) == started:
                if time.monotonic() > deadline:
                    raise TimeoutError(f"process {pid} was killed but has not ended")
                time.sleep(0.001)
        # Only a search that finds nothing shows that no member forked just before it was stopped.
        if not members:
            if failures:
                raise failures[0]
            return killed
        # An empty session's number may go to a stranger.
        session = None


def _freeze_members(
    marker: str, session: int | None, reaper: int | None
) -> tuple[dict[int, int], list[OSError]]:
    """Each member's start time by its pid, and the look-ups that failed.

    A stopped process cannot fork, and its children keep the parent link that identifies them.
    """
    members: dict[int, int] = {}
    failures = []
    children: dict[int, list[tuple[int, int]]] = defaultdict(list)
    seen: set[int] = set()
    # No member can be in the kernel's session or in ours, and asking for the session is cheap.
    foreign_sessions = (0, os.getsid(0))

    # Nothing older than the reaper descends from it, and most processes are.
    earliest = (reaper and start_time(reaper)) or 0

    def freeze(pid: int, started: int) -> None:
        found = [(pid, started)]
        for member, its_start in found:
            members[member] = its_start
            with suppress(OSError):
                send_signal(member, its_start, signal.SIGSTOP)
            found.extend(children.pop(member, ()))

    while unseen := set(psutil.pids()) - seen:
        seen |= unseen
        # Newest first, to catch a process that forks and exits over and over.
        for pid in sorted(unseen, reverse=True):
            try:
                # The start time is read first, so all that follows is about the process that gets the signal.
                if os.getsid(pid) in foreign_sessions or (started := start_time(pid)) is None:
                    continue
                if started < earliest:
                    continue
                process = psutil.Process(pid)
                parent = process.ppid()
                if (
                    parent == reaper
                    or os.getsid(pid) == session
                    or (parent in members and start_time(parent) == members[parent])
                    or _has_marker(process, marker)
                ):
                    freeze(pid, started)
                else:
                    children[parent].append((pid, started))
            except _GONE_OR_FOREIGN:
                continue
            except OSError as error:
                failures.append(error)
    return members, failures


def _has_marker(process: psutil.Process, marker: str) -> bool:
    with suppress(*_GONE_OR_FOREIGN):
        if sys.platform == "linux" and markers.has_stamp(process.pid, marker):
            return True
    with suppress(*_GONE_OR_FOREIGN, FileNotFoundError):
        return marker in process.environ()
    return False


if __name__ == "__main__":
    kill_tree(sys.argv[1], int(sys.argv[2]) if sys.argv[2] else None)
