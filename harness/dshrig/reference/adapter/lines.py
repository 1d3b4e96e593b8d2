"""Read a pipe from the event loop, on any system."""

import asyncio
import threading
from collections.abc import AsyncIterator
from contextlib import suppress


class LineTooLong(Exception):
    pass


async def read_lines(descriptor: int, max_bytes: int | None = None) -> AsyncIterator[str]:
    """Unlike a worker thread of the loop, the reader keeps nobody from leaving while the pipe is open."""
    loop, lines = asyncio.get_running_loop(), asyncio.Queue[bytes]()

    def read() -> None:
        # RuntimeError: the loop has closed.
        with suppress(RuntimeError):
            with suppress(OSError), open(descriptor, "rb", closefd=False) as pipe:
                while line := pipe.readline(max_bytes + 1 if max_bytes else -1):
                    loop.call_soon_threadsafe(lines.put_nowait, line)
                    if max_bytes and len(line) > max_bytes:
                        break
            loop.call_soon_threadsafe(lines.put_nowait, b"")

    threading.Thread(target=read, daemon=True).start()
    while line := await lines.get():
        if max_bytes and len(line) > max_bytes:
            raise LineTooLong
        if line.strip():
            yield line.decode(errors="replace")
