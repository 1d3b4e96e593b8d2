"""A child's standard streams. Like Node's, they never make the caller wait for the child."""

import contextlib
import os
import socket
import sys
from collections.abc import Callable
from queue import SimpleQueue
from threading import Lock

from dshrig.seams.basics import in_background

CHUNK_BYTES = 65536


class Channel:
    """Node gives a child sockets on POSIX, and children can tell: Linux cannot open one as /dev/stdout."""

    def __init__(self, *, to_child: bool) -> None:
        if sys.platform == "win32":
            reading, writing = os.pipe()
            self.child_end, self.our_end = (reading, writing) if to_child else (writing, reading)
        else:
            self.child_end, self.our_end = (end.detach() for end in socket.socketpair())


class Outflow:
    """Passes on what the child writes, then an empty chunk."""

    def __init__(self, descriptor: int, deliver: Callable[[bytes], None]) -> None:
        self._descriptor = descriptor
        self._deliver = deliver
        self._lock = Lock()
        self._is_open = True
        self.ended = in_background(self._pump)

    def _pump(self) -> None:
        try:
            while chunk := os.read(self._descriptor, CHUNK_BYTES):
                with self._lock:
                    if not self._is_open:
                        return
                    self._deliver(chunk)
        finally:
            with self._lock:
                self._is_open = False
                os.close(self._descriptor)
            self._deliver(b"")

    def cut(self) -> None:
        """Nothing arrives after this, and whoever still writes gets a broken pipe."""
        with self._lock:
            if not self._is_open:
                return
            if sys.platform == "win32":
                self._is_open = False
                return
            with socket.socket(fileno=os.dup(self._descriptor)) as end, contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
        # What was written in time still counts, however late the pump got its turn.
        self.ended.exception()


class PipeReader:
    def __init__(self) -> None:
        self._chunks: SimpleQueue[bytes] = SimpleQueue()

    def feed(self, chunk: bytes) -> None:
        self._chunks.put(chunk)

    def read(self) -> bytes:
        chunk = self._chunks.get()
        if not chunk:
            self._chunks.put(chunk)
        return chunk


class PipeWriter:
    def __init__(self, descriptor: int) -> None:
        self._chunks: SimpleQueue[bytes | None] = SimpleQueue()
        in_background(lambda: self._pump(descriptor))

    def _pump(self, descriptor: int) -> None:
        # A child is free to end without reading.
        with contextlib.suppress(OSError), os.fdopen(descriptor, "wb") as pipe:
            for chunk in iter(self._chunks.get, None):
                pipe.write(chunk)
                pipe.flush()

    def write(self, data: bytes, /) -> None:
        self._chunks.put(data)

    def close(self) -> None:
        self._chunks.put(None)
