"""Carry stdin to the child, and notice its end even when the child has stopped reading.

A client such as Node sends EOF only after all that it has queued, so watching for a hang-up is not enough:
the input must be read. Reading and writing therefore have a thread each.
"""

import os
import select
import sys
import threading
import time

from dshrig.reference.wolfram.supervisor.backlog import CHUNK_BYTES, Backlog

_STALL_SECONDS = 0.05
_BACKLOG_BYTES = 256 << 20
_FULL_SECONDS = 10
# A client that sends nothing for this long has nothing queued.
_CLIENT_PAUSE_SECONDS = 0.2


class Relay:
    def __init__(self, child_stdin: int) -> None:
        self._sink = child_stdin
        self._backlog = Backlog()
        self._changed = threading.Condition(threading.Lock())
        self._progressed_at = 0.0
        self._is_closing = False
        self._is_closed = False
        if sys.platform != "win32":
            os.set_blocking(child_stdin, False)

    def read_to_end(self) -> float:
        """Returns for how many seconds the end may have been hidden behind input that the child left."""
        caught_up_at = time.monotonic()
        while True:
            asked_at, was_behind = time.monotonic(), self._backlog.size
            chunk = _read_stdin()
            now = time.monotonic()
            if now - asked_at > _CLIENT_PAUSE_SECONDS or not was_behind:
                caught_up_at = now
            if not chunk:
                return now - caught_up_at
            with self._changed:
                if self._is_closing or self._is_closed:
                    continue
                if not self._backlog.size:
                    if not (chunk := self._write_without_waiting(chunk)):
                        continue
                    self._progressed_at = time.monotonic()
                self._backlog.append(chunk)
                self._changed.notify_all()
                self._await_room()

    def write_to_end(self) -> None:
        """Ends by closing the child's stdin."""
        while chunk := self._next_chunk():
            try:
                _write_all(self._sink, chunk)
            except OSError:
                # The child has closed its stdin, and may well have more to say.
                break
            with self._changed:
                self._backlog.drop_first()
                self._progressed_at = time.monotonic()
                self._changed.notify_all()
        with self._changed:
            self._is_closed = True
            os.close(self._sink)
            self._changed.notify_all()

    def close(self) -> None:
        """Take no more input. What was taken is still delivered."""
        with self._changed:
            self._is_closing = True
            self._changed.notify_all()

    def _write_without_waiting(self, chunk: bytes) -> bytes:
        """Returns what is left. This spares most requests the switch to the other thread."""
        if sys.platform == "win32":
            return chunk
        try:
            return chunk[os.write(self._sink, chunk) :]
        except OSError:
            return chunk

    def _await_room(self) -> None:
        """Hold the client back for as long as the child keeps reading."""
        while self._backlog.size and not self._is_closed:
            is_full = self._backlog.size >= _BACKLOG_BYTES
            left = self._progressed_at + (_FULL_SECONDS if is_full else _STALL_SECONDS) - time.monotonic()
            if left > 0:
                self._changed.wait(left)
            elif is_full:
                raise OSError(f"the command has left {_BACKLOG_BYTES >> 20} MiB of its input unread")
            else:
                return

    def _next_chunk(self) -> bytes:
        with self._changed:
            self._changed.wait_for(lambda: self._backlog.size or self._is_closing)
            return self._backlog.first()


def _read_stdin() -> bytes:
    while True:
        try:
            return os.read(0, CHUNK_BYTES)
        except BlockingIOError:
            # Making it blocking would change it for whoever else holds it.
            select.select([0], [], [])
        except ConnectionResetError:
            return b""


def _write_all(sink: int, chunk: bytes) -> None:
    rest = memoryview(chunk)
    while rest:
        try:
            rest = rest[os.write(sink, rest) :]
        except BlockingIOError:
            select.select([], [sink], [])
