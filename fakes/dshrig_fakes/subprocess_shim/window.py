"""Collected output: the last bytes in memory, and the whole stream in a file while it fits."""

import contextlib
import functools
import itertools
import os
import secrets
import tempfile
from pathlib import Path
from threading import Lock

from dshrig.seams.subprocess import Collect, Read

_serials = itertools.count(1)
_folder_lock = Lock()


@functools.cache
def _spill_folder() -> Path:
    return Path(tempfile.mkdtemp(prefix="dsh-subprocess-"))


class SpillFile:
    def __init__(self, stream: str) -> None:
        name = f"dsh-subprocess-{os.getpid()}-{next(_serials)}-{secrets.token_hex(6)}-{stream}.log"
        # Two streams can overflow at once, and a host has only one folder.
        with _folder_lock:
            self.path = _spill_folder() / name
        self.path.touch(0o600, exist_ok=False)

    def append(self, data: bytes) -> None:
        with self.path.open("ab") as file:
            file.write(data)

    def delete(self) -> None:
        # Windows refuses while somebody reads the file.
        with contextlib.suppress(OSError):
            self.path.unlink()


class TailWindow:
    def __init__(self, limits: Collect, stream: str) -> None:
        self._limits = limits
        self._stream = stream
        self._lock = Lock()
        self._tail = bytearray()
        self._total = 0
        self._spill: SpillFile | None = None

    def feed(self, chunk: bytes) -> None:
        with self._lock:
            self._total += len(chunk)
            self._tail += chunk
            if self._total > self._limits.max_bytes:
                self._overflow(chunk)
                del self._tail[: len(self._tail) - self._limits.max_bytes]

    def _overflow(self, chunk: bytes) -> None:
        if self._total > (self._limits.spill_max_bytes or 0):
            if self._spill:
                self._spill.delete()
            self._spill = None
        elif self._spill:
            self._spill.append(chunk)
        else:
            self._spill = SpillFile(self._stream)
            self._spill.append(bytes(self._tail))

    def read_from(self, offset: int) -> Read:
        with self._lock:
            skipped = offset - (self._total - len(self._tail))
            return Read(
                text=self._tail[max(skipped, 0) :].decode("utf-8", "replace"),
                next_offset=self._total,
                lossy=skipped < 0,
                spill_path=str(self._spill.path) if self._spill else None,
            )
