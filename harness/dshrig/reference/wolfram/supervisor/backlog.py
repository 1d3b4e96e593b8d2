"""Input that the child has not taken yet."""

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO

CHUNK_BYTES = 1 << 18


class Backlog:
    """A queue of bytes: one chunk in memory, and the rest in a private file that has no name."""

    def __init__(self) -> None:
        self.size = 0
        self._head = b""
        self._spool: IO[bytes] | None = None
        self._spool_position = 0

    def append(self, chunk: bytes) -> None:
        if not self.size:
            self._head = chunk
        else:
            if self._spool is None:
                import tempfile

                self._spool = tempfile.TemporaryFile()  # noqa: SIM115
            self._spool.seek(0, os.SEEK_END)
            self._spool.write(chunk)
            self._spool.flush()
        self.size += len(chunk)

    def first(self) -> bytes:
        if not self._head and self._spool:
            self._spool.seek(self._spool_position)
            self._head = self._spool.read(CHUNK_BYTES)
            self._spool_position += len(self._head)
        return self._head

    def drop_first(self) -> None:
        self.size -= len(self._head)
        self._head = b""
        if self._spool and not self.size:
            self._spool.close()
            self._spool, self._spool_position = None, 0
