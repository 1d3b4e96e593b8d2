"""End the trees of supervisors that were killed. Each step can be repeated, so sweeps need no lock."""

import json
import os
import stat
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import psutil

from dshrig.base.errors import InputError, Unavailable
from dshrig.process import identity
from dshrig.process.marker import PREFIX
from dshrig.reference.wolfram.supervisor.record import FORMAT, machine_name

if sys.platform == "win32":
    from dshrig.process.windows_sweep import kill_marked, kill_verified
else:
    from dshrig.process.sweep import kill_tree

Result = Literal["reclaimed", "stale", "live", "foreign", "corrupt", "doubtful"]

_RECORD_BYTES = 16 << 20
_DRAFT_SECONDS = 60


@dataclass(frozen=True)
class Outcome:
    """The record is removed if `reclaimed` or `stale`, renamed if `corrupt`, and otherwise kept."""

    record: Path
    result: Result
    detail: str
    killed: tuple[int, ...] = ()


class _Process(msgspec.Struct):
    pid: Annotated[int, msgspec.Meta(gt=0, lt=1 << 31)]
    started: int
    image: str


class _Version(msgspec.Struct):
    format: int


class _Record(msgspec.Struct):
    machine: str
    boot: str
    namespace: str
    # Any other name, such as PATH, would mark every process.
    marker: Annotated[str, msgspec.Meta(pattern=rf"\A{PREFIX}[0-9A-F]{{16}}\Z")]
    command: Annotated[list[str], msgspec.Meta(min_length=1)]
    supervisor: _Process
    child: _Process | None


def reclaim(state_dir: Path) -> list[Outcome]:
    """One outcome for each record. Other files in the folder are left alone."""
    try:
        if state_dir.is_file():
            raise InputError(f"{state_dir} is not a folder. Name the supervisor's state directory.")
        paths = sorted(state_dir.iterdir())
    except FileNotFoundError:
        return []
    except OSError as error:
        raise Unavailable(f"Cannot list {state_dir}: {error.strerror}. Check its permissions.") from error
    outcomes = []
    for path in paths:
        if path.match("tree-*.json.part"):
            _remove_abandoned_draft(path)
        elif path.match("tree-*.json"):
            try:
                outcomes.append(_settle(path))
            except (OSError, psutil.Error) as error:
                # If it is gone, its supervisor or another sweep has just dealt with it.
                if os.path.lexists(path):
                    outcomes.append(Outcome(path, "doubtful", f"kept for the next sweep: {error}"))
    return outcomes


def _settle(path: Path) -> Outcome:
    if not _is_private(path.lstat()):
        return Outcome(path, "foreign", "not a plain file that only this user can write")
    try:
        with path.open("rb") as file:
            fields = json.loads(file.read(_RECORD_BYTES))
        if (version := msgspec.convert(fields, _Version).format) != FORMAT:
            return Outcome(path, "foreign", f"format {version} needs another version of dshrig")
        record = msgspec.convert(fields, _Record)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        kept = path.replace(path.with_suffix(".corrupt"))
        return Outcome(path, "corrupt", f"{error}; kept as {kept.name}")

    # On Linux the boot id alone names the machine, whose name may change while it runs.
    same_boot = record.boot == identity.boot_id()
    if not (same_boot and record.boot) and record.machine != machine_name():
        return Outcome(path, "foreign", f"written on {record.machine}")
    if not same_boot and record.boot and identity.boot_id():
        path.unlink(missing_ok=True)
        return Outcome(path, "stale", "written before the last boot")
    if record.namespace != identity.namespace():
        return Outcome(path, "foreign", "written in another PID namespace")
    if _is_running(record.supervisor):
        return Outcome(path, "live", f"supervisor {record.supervisor.pid} is running")

    killed = tuple(sorted(_kill(record)))
    if record.child and _is_running(record.child):
        detail = f"process {record.child.pid} has the recorded start time, but another image or command line"
        return Outcome(path, "doubtful", detail, killed)
    path.unlink(missing_ok=True)
    if killed:
        return Outcome(path, "reclaimed", f"ended {', '.join(map(str, killed))}", killed)
    return Outcome(path, "stale", "nothing was left running")


def _kill(record: _Record) -> set[int]:
    """The child if it is beyond doubt, every process with the marker, and their descendants."""
    child = record.child if record.child and _is_the_child(record.child, record.command) else None
    if sys.platform == "win32":
        killed = (kill_verified(child.pid, child.started) if child else set()) | kill_marked(record.marker)
    else:
        killed = kill_tree(record.marker, child.pid if child else None)
    return killed


def _is_the_child(child: _Process, command: list[str]) -> bool:
    try:
        if not _is_running(child) or identity.image_name(child.pid) != child.image:
            return False
        # A script's command line starts with its interpreter, and has the script's full path.
        program, *arguments = psutil.Process(child.pid).cmdline()[-len(command) :] or [""]
    except (FileNotFoundError, ProcessLookupError, psutil.NoSuchProcess):
        return False
    return Path(program).name == Path(command[0]).name and arguments == command[1:] and _is_running(child)


def _is_running(process: _Process) -> bool:
    return identity.start_time(process.pid) == process.started


def _is_private(status: os.stat_result) -> bool:
    """Whoever can write a record chooses what is killed."""
    if sys.platform == "win32":
        return stat.S_ISREG(status.st_mode)
    return stat.S_ISREG(status.st_mode) and status.st_uid == os.geteuid() and not status.st_mode & 0o022


def _remove_abandoned_draft(path: Path) -> None:
    with suppress(OSError):
        if time.time() - path.lstat().st_mtime > _DRAFT_SECONDS:
            path.unlink()
