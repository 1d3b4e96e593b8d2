"""Notice when a process tree takes too much of the machine.

An rlimit cannot do this: it counts each process or file apart, and V8 and Chromium reserve terabytes.
"""

import os
import shutil
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil

from dshrig.base.errors import InputError

Resource = Literal["memory", "processes", "disk"]

MEGABYTE = 2**20
_VARIABLES: dict[Resource, str] = {
    "memory": "DSHRIG_TRIAL_MEMORY_MB",
    "processes": "DSHRIG_TRIAL_PROCESSES",
    "disk": "DSHRIG_TRIAL_DISK_MB",
}
_WEIGH_SECONDS = 0.05
# Finding the descendants means reading the whole process table.
_CENSUS_SECONDS = 0.5
_SMALLEST_FILE_BYTES = 4096


@dataclass(frozen=True, kw_only=True)
class Bounds:
    memory_bytes: int
    processes: int
    # What the files in `folder` may grow by.
    disk_bytes: int
    folder: Path

    def passed(self, resource: Resource) -> str:
        amount = {
            "memory": f"over {self.memory_bytes >> 20} MB of memory",
            "processes": f"over {self.processes} processes",
            "disk": f"over {self.disk_bytes >> 20} MB of disk",
        }[resource]
        return f"{amount}, the limit that {_VARIABLES[resource]} sets"


def bounds_for(folder: Path) -> Bounds:
    return Bounds(
        memory_bytes=_chosen("memory", 2048) * MEGABYTE,
        processes=_chosen("processes", 256),
        disk_bytes=_chosen("disk", 1024) * MEGABYTE,
        folder=folder,
    )


def _chosen(resource: Resource, default: int) -> int:
    chosen = os.environ.get(_VARIABLES[resource], "").strip() or str(default)
    if not chosen.isdecimal() or not int(chosen):
        raise InputError(f"{_VARIABLES[resource]} is {chosen!r}. Set it to a number, such as {2 * default}.")
    return int(chosen)


class Meter:
    """Made before the tree starts."""

    def __init__(self, bounds: Bounds) -> None:
        self._bounds = bounds
        self._members: set[psutil.Process] = set()
        self._free_at_start = shutil.disk_usage(bounds.folder).free
        self._started = time.time()

    def watch(self, pid: int, ended: threading.Event) -> Resource | None:
        """What the tree took too much of, or None once it has ended."""
        next_census = 0.0
        while not ended.wait(_WEIGH_SECONDS):
            if time.monotonic() >= next_census:
                if exceeded := self._census(pid):
                    return exceeded
                next_census = time.monotonic() + _CENSUS_SECONDS
            if sum(map(_own_bytes, self._members)) > self._bounds.memory_bytes:
                return "memory"
        return None

    def last_look(self) -> Resource | None:
        return "disk" if self._fills_disk() else None

    def _census(self, pid: int) -> Resource | None:
        # One that has lost its parent since the last census still counts.
        self._members = {member for member in self._members if member.is_running()}
        with suppress(psutil.Error):
            root = psutil.Process(pid)
            self._members |= {root, *root.children(recursive=True)}
        if sum(map(_is_alive, self._members)) > self._bounds.processes:
            return "processes"
        return self.last_look()

    def _fills_disk(self) -> bool:
        """The folder is weighed only once the disk has lost much, which other programs may have taken."""
        folder, most = self._bounds.folder, self._bounds.disk_bytes
        with suppress(OSError):
            if self._free_at_start - shutil.disk_usage(folder).free > most / 2:
                paths = (Path(at, name) for at, folders, files in os.walk(folder) for name in folders + files)
                return sum(map(self._written_bytes, paths)) > most
        return False

    def _written_bytes(self, path: Path) -> int:
        try:
            status = path.lstat()
        except OSError:
            return 0
        is_new = max(status.st_mtime, status.st_ctime) >= self._started
        return max(status.st_size, _SMALLEST_FILE_BYTES) if is_new else 0


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _own_bytes(process: psutil.Process) -> int:
    try:
        usage = process.memory_info()
    except psutil.Error:
        return 0
    # Where the system tells, a program file that a browser's processes share is left out.
    return int(usage.rss - getattr(usage, "shared", 0))
