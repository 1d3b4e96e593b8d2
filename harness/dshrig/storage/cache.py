"""Folders that are slow to build, shared between runs.

An entry is built in a staging folder under a file lock and published by rename, so it is either whole or
absent, however many runs ask for it and wherever one of them is interrupted.
"""

import atexit
import errno
import itertools
import os
import secrets
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

import msgspec
import platformdirs
from filelock import BaseFileLock, FileLock, Timeout

from dshrig.base.errors import Unavailable
from dshrig.base.long_paths import unlimited
from dshrig.base.progress import Progress, silent
from dshrig.process.interrupts import awaited_on_stop, raise_if_interrupted

# DSHRIG_CACHE may name a folder that holds other things too. Only what carries one of these names is ours.
MARKER = ".dshrig-entry"
WORK = ".dshrig-work"

_PAUSES_SECONDS = (0.05, 0.2, *[1.0] * 10)

_KEPT_SECONDS = 30 * 24 * 3600

_Value = TypeVar("_Value")

_leases: dict[Path, BaseFileLock] = {}


def cache_dir() -> Path:
    chosen = os.environ.get("DSHRIG_CACHE")
    folder = Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("dshrig", appauthor=False)
    return folder.resolve()


def cache_entry(
    name: str,
    build: Callable[[Path], object],
    *,
    intact: Callable[[Path], bool] = Path.is_dir,
    progress: Progress = silent,
) -> Path:
    """The folder `name` of the cache, such as `tools/pnpm-11`, safe from removal until this process ends.

    Where it is absent or not `intact`, `build` fills an empty folder that then takes its place.
    """
    with held_entry(name, build, intact, progress) as entry:
        _lease(entry)
    return entry


@contextmanager
def held_entry(
    name: str, build: Callable[[Path], object], intact: Callable[[Path], bool], progress: Progress
) -> Iterator[Path]:
    """Safe only within the block. A lease keeps a file open, which a run cannot do for thousands."""
    entry = cache_dir() / name
    with awaited_on_stop(), cache_errors(), _locked(entry, progress):
        if not (is_entry(entry) and intact(entry)):
            _rebuild(entry, build)
        yield entry


def cached_value(name: str, kind: type[_Value], make: Callable[[], _Value], progress: Progress) -> _Value:
    """An entry that holds one value, as JSON."""
    stored: list[_Value] = []

    def is_readable(folder: Path) -> bool:
        with suppress(OSError, msgspec.DecodeError):
            stored.append(msgspec.json.decode((folder / "value.json").read_bytes(), type=kind))
        return bool(stored)

    def build(folder: Path) -> None:
        content = msgspec.json.encode(make())
        (folder / "value.json").write_bytes(content)
        stored.append(msgspec.json.decode(content, type=kind))

    cache_entry(name, build, intact=is_readable, progress=progress)
    return stored[0]


def cache_file(name: str) -> Path:
    """Where a small file that is replaced from time to time is kept."""
    return cache_dir() / WORK / name


def write_cache_file(name: str, content: bytes) -> None:
    """Replace such a file in one step, so that no reader sees half of it."""
    path = cache_file(name)
    with cache_errors(), _locked(cache_dir() / name, silent):
        draft = path.with_suffix(".draft")
        draft.write_bytes(content)
        # Windows refuses while another run reads the file, which then stays as it was.
        with suppress(PermissionError):
            draft.replace(path)


@cache
def remove_old_files(folder: Path, pattern: str) -> None:
    """Once a process, since a catalogue would list the folder again for each plugin."""
    for path in folder.glob(pattern):
        # Another run may be removing it too, or a viewer may hold it open.
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _KEPT_SECONDS:
                path.unlink()


def is_entry(folder: Path) -> bool:
    return (folder / MARKER).is_file()


def remove_entry(entry: Path) -> bool:
    """Remove an entry, unless a live run is using or building it."""
    with cache_errors(), suppress(Timeout), _lock(entry).acquire(blocking=False):
        if _live_leases(entry):
            return False
        _move_away(entry)
        _clear_leftovers(entry)
        return True
    return False


def sweep(section: Path) -> None:
    """Remove what interrupted builds left in a folder of entries."""
    for leftover in (section / WORK).glob("*.tmp"):
        # Whoever builds an entry holds its lock, so a free lock means that the builder is gone.
        with suppress(Timeout), _lock(section / _owner(leftover)).acquire(blocking=False):
            shutil.rmtree(unlimited(leftover), ignore_errors=True)


@contextmanager
def cache_errors() -> Iterator[None]:
    """Turn a failure to write to the cache into a sentence."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise disk_full() from error
        raise Unavailable(
            f"The cache {cache_dir()} cannot be written: {error}. "
            "Set DSHRIG_CACHE to a folder that you can write to."
        ) from error


def disk_full() -> Unavailable:
    return Unavailable(
        f"The disk is full. Free some space for the temp folder and the cache {cache_dir()}, for example "
        "with `dshrig hosts prune`, or set DSHRIG_CACHE to a folder on another disk."
    )


def _rebuild(entry: Path, build: Callable[[Path], object]) -> None:
    if entry.exists() and not is_entry(entry) and any(path.is_file() for path in entry.rglob("*")):
        raise Unavailable(f"{entry} is in the way of the cache, and is not marked as dshrig's. Remove it.")
    sweep(entry.parent)
    _clear_leftovers(entry)
    staging = _work_path(entry, "tmp")
    try:
        staging.mkdir()
        build(staging)
        (staging / MARKER).touch()
        # Only now, as another run may still be using what is left of it.
        _move_away(entry)
        _publish(staging, entry)
    finally:
        _clear_leftovers(entry)


def _publish(staging: Path, entry: Path) -> None:
    # Windows renames no folder while a file in it is open, and virus scanners open new files.
    for pause in _PAUSES_SECONDS:
        with suppress(PermissionError):
            staging.rename(entry)
            return
        time.sleep(pause)
        raise_if_interrupted()
    staging.rename(entry)


def _move_away(entry: Path) -> None:
    """The first step of a removal, so that an interrupted one leaves no half entry."""
    if entry.exists():
        entry.rename(_work_path(entry, "tmp"))


def _clear_leftovers(entry: Path) -> None:
    for leftover in _work_paths(entry, "tmp"):
        shutil.rmtree(unlimited(leftover), ignore_errors=True)


def _lock(entry: Path) -> BaseFileLock:
    return FileLock(entry.parent / WORK / f"{entry.name}.lock")


@contextmanager
def _locked(entry: Path, progress: Progress) -> Iterator[None]:
    (entry.parent / WORK).mkdir(parents=True, exist_ok=True)
    lock = _lock(entry)
    # In short waits, because Ctrl-C does not break into a thread.
    for waits in itertools.count():
        with suppress(Timeout):
            held = lock.acquire(timeout=0.25, poll_interval=0.005)
            break
        raise_if_interrupted()
        if waits == 1:
            progress(f"Waiting for {entry.name}, which is being prepared elsewhere")
    with held:
        yield


def _lease(entry: Path) -> None:
    """Hold a lock that the system releases when this process ends, however it ends."""
    if entry not in _leases:
        _live_leases(entry)
        _leases[entry] = FileLock(_work_path(entry, "lease"), thread_local=False)
        _leases[entry].acquire()
        atexit.register(_leases[entry].release)


def _live_leases(entry: Path) -> list[Path]:
    """The leases that a process still holds. The others are deleted."""
    live = []
    for lease in _work_paths(entry, "lease"):
        try:
            FileLock(lease).acquire(blocking=False).lock.release()
        except Timeout:
            live.append(lease)
        else:
            lease.unlink(missing_ok=True)
    return live


def _work_path(entry: Path, kind: str) -> Path:
    # Never the same twice: the child of a killed run may still be writing to the last one.
    return entry.parent / WORK / f"{entry.name}.{secrets.token_hex(4)}.{kind}"


def _work_paths(entry: Path, kind: str) -> list[Path]:
    return [path for path in (entry.parent / WORK).glob(f"*.{kind}") if _owner(path) == entry.name]


def _owner(work_path: Path) -> str:
    return work_path.name.rsplit(".", 2)[0]
