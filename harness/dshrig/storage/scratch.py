"""Private temp folders that do not outlive their use, whatever a plugin left in them."""

import os
import re
import secrets
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path

from filelock import BaseFileLock, FileLock

from dshrig.base.errors import Unavailable
from dshrig.base.long_paths import unlimited
from dshrig.process.interrupts import awaited_on_stop, raise_if_interrupted, uninterrupted

_LOCK_NAMES = "dshrig-*-" + "[0-9a-f]" * 10 + ".lock"
# Deeper folders are moved up before removal, to stay within the limits on recursion and path length.
_DEEPEST = 12

_remover: ContextVar[Executor | None] = ContextVar("remover", default=None)


@contextmanager
def scratch(label: str) -> Iterator[Path]:
    """A new, empty, fully resolved folder that only this user can enter."""
    temp = Path(tempfile.gettempdir()).resolve()
    _sweep_abandoned(temp)
    folder = temp / f"dshrig-{re.sub(r'[^A-Za-z0-9]+', '-', label)[:24]}-{secrets.token_hex(5)}"
    with awaited_on_stop(), ExitStack() as cleanup:
        raise_if_interrupted()
        with uninterrupted():
            try:
                # Locked before the folder exists, so that no other run takes it for abandoned.
                lock = _lock(folder)
                cleanup.callback(_discard_soon, folder, lock)
                folder.mkdir(mode=0o700)
            except OSError as error:
                raise Unavailable(
                    f"Cannot create a folder in {temp}: {error.strerror}. "
                    "Free some space there, or set TMPDIR to another folder."
                ) from error
        yield folder


@contextmanager
def removal_left_to(remover: Executor) -> Iterator[None]:
    """For this thread's folders. On some disks, removing one takes as long as the boot that filled it."""
    before = _remover.set(remover)
    try:
        yield
    finally:
        _remover.reset(before)


def remove_tree(folder: Path) -> None:
    """Remove all that can be, be it read-only or endlessly deep. No link is followed."""
    root = unlimited(folder)
    with suppress(RecursionError):
        shutil.rmtree(root, ignore_errors=True)
    if os.path.lexists(root):
        _make_removable(root)
        with suppress(RecursionError):
            shutil.rmtree(root, ignore_errors=True)
        with suppress(OSError):
            root.unlink()  # A plugin may have put a link in the folder's place.


def _lock(folder: Path) -> BaseFileLock:
    """The lock lies beside the folder, where a plugin that empties its folder does not remove it."""
    lock = FileLock(f"{folder}.lock", mode=0o600, thread_local=False)
    lock.acquire(blocking=False)
    return lock


@cache
def _sweep_abandoned(temp: Path) -> None:
    for lock_file in temp.glob(_LOCK_NAMES):
        folder = lock_file.with_suffix("")
        # A lock that a live run holds raises Timeout, which is an OSError.
        with suppress(OSError):
            if _is_ours(lock_file) and _is_ours(folder):
                _discard(folder, _lock(folder))


def _is_ours(path: Path) -> bool:
    owner = path.lstat().st_uid
    return sys.platform == "win32" or owner == os.geteuid()


def _discard_soon(folder: Path, lock: BaseFileLock) -> None:
    if remover := _remover.get():
        # It takes no more work once an interrupted run has shut it down.
        with suppress(RuntimeError):
            remover.submit(_discard, folder, lock)
            return
    _discard(folder, lock)


def _discard(folder: Path, lock: BaseFileLock) -> None:
    with awaited_on_stop(), uninterrupted():
        remove_tree(folder)
        lock.release()
        with suppress(OSError):
            if os.path.lexists(unlimited(folder)):
                Path(lock.lock_file).touch(mode=0o600)  # The next run tries again.
            else:
                Path(lock.lock_file).unlink()


def _make_removable(root: Path) -> None:
    pending = [root]
    while pending:
        path = pending.pop()
        with suppress(OSError):
            status = path.lstat()
            if sys.platform == "win32":
                if status.st_reparse_tag:
                    continue
                path.chmod(stat.S_IWRITE)
            # POSIX needs access to folders only, and a file may be a hard link to one outside.
            if stat.S_ISDIR(status.st_mode):
                path.chmod(stat.S_IRWXU)
                if len(path.parts) - len(root.parts) > _DEEPEST:
                    path = path.rename(root / secrets.token_hex(8))
                pending.extend(path.iterdir())
