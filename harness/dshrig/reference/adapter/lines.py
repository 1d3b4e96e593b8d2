"""Read a pipe from the event loop, on any system."""

import asyncio
import threading
from collections.abc import AsyncIterator
from contextlib import suppress


async def read_lines(descriptor: int) -> AsyncIterator[str]:
    """Unlike a worker thread of the loop, the reader keeps nobody from leaving while the pipe is open."""
    loop, lines = asyncio.get_running_loop(), asyncio.Queue[str]()

    def read() -> None:
        # RuntimeError: the loop has closed.
        with suppress(RuntimeError):
            with suppress(OSError), open(descriptor, "rb", closefd=False) as pipe:
                for line in pipe:
                    loop.call_soon_threadsafe(lines.put_nowait, line.decode(errors="replace"))
            loop.call_soon_threadsafe(lines.put_nowait, "")

    threading.Thread(target=read, daemon=True).start()
    while line := await lines.get():
        if line.strip():
            yield line
