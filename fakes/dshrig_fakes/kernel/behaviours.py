"""Every way in which a fake kernel can differ from the real one at its best.

A behaviour is named like its function, with hyphens. One with a number takes another as `name=NUMBER`.
"""

import os
import sys
import threading
import time

from dshrig_fakes.kernel import descendants
from dshrig_fakes.kernel.catalog import DEFAULT_SERVER
from dshrig_fakes.kernel.loop import Kernel, linger
from dshrig_fakes.kernel.replies import text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

BEHAVIOURS: "dict[str, Callable[..., None]]" = {}
NOISE_ON_STDOUT = b"Loading paclets\xff, please wait\r\n"
NOISE_ON_STDERR = b"[Wolfram/AgentTools] [info] \xe5\x90\xaf\xe5\x8a\xa8 \xff\r\n"
# One transparent pixel.
PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAAC0lEQVR4nGNgAAIAAAUAAXpeqz8AAAAASUVORK5CYII="


def _behaviour(function: "Callable[..., None]") -> "Callable[..., None]":
    BEHAVIOURS[function.__name__.replace("_", "-")] = function
    return function


@_behaviour
def exits_on_eof(kernel: Kernel, status: float = 0) -> None:
    """Exits once it has served the requests that came before the EOF. Every kernel does, with status 0."""
    kernel.exit_status = int(status)


@_behaviour
def exits_mid_evaluation(kernel: Kernel) -> None:
    """Sees the EOF even while it evaluates."""
    from queue import SimpleQueue

    lines: SimpleQueue[bytes] = SimpleQueue()

    def read_ahead() -> None:
        for line in sys.stdin.buffer:
            lines.put(line)
        kernel.leave("eof")

    kernel.lines = iter(lines.get, None)
    kernel.before_loop.append(threading.Thread(target=read_ahead).start)


@_behaviour
def ignores_eof(kernel: Kernel) -> None:
    """Stays after the EOF, as AgentTools 2.1 does."""
    kernel.before_leaving.append(linger)


@_behaviour
def ignores_sigterm(kernel: Kernel) -> None:
    """Outlasts SIGTERM, SIGINT, SIGHUP and SIGBREAK."""
    descendants.ignore_polite_signals(kernel)


@_behaviour
def busy(kernel: Kernel, seconds: float = 3600) -> None:
    """Each tool call takes this long, and nothing is read meanwhile."""
    kernel.on_call.append(lambda _: time.sleep(seconds))


@_behaviour
def slow_start(kernel: Kernel, seconds: float = 1) -> None:
    """Waits before its first read."""
    kernel.before_loop.append(lambda: time.sleep(seconds))


@_behaviour
def slow_exit(kernel: Kernel, seconds: float = 0.2) -> None:
    """Waits between the EOF and its exit."""
    kernel.before_leaving.append(lambda: time.sleep(seconds))


@_behaviour
def crash(kernel: Kernel, status: float = 70) -> None:
    """Exits in the first tool call, with no reply."""
    kernel.on_call.append(lambda _: kernel.end("crash", int(status)))


@_behaviour
def grandchildren(kernel: Kernel) -> None:
    """Starts a `child`, which starts a `grandchild`."""
    kernel.before_loop.append(lambda: descendants.start(kernel, "child"))


@_behaviour
def escapees(kernel: Kernel) -> None:
    """Starts an `escapee` in a session of its own, and a double-forked `orphan`."""
    kernel.before_loop.append(lambda: descendants.start(kernel, "escapee", detached=True))
    kernel.before_loop.append(lambda: descendants.start(kernel, descendants.GO_BETWEEN))


@_behaviour
def holds_stdout(kernel: Kernel) -> None:
    """Starts a `holder`, which keeps stdout open after the kernel has gone."""
    kernel.before_loop.append(lambda: descendants.start(kernel, "holder", with_stdout=True))


@_behaviour
def stops_reading(kernel: Kernel, lines: float = 1) -> None:
    """Reads this many lines and no more, so that stdin fills up."""
    from itertools import chain, islice

    kernel.lines = chain(islice(kernel.lines, int(lines)), iter(linger, None))


@_behaviour
def noise(kernel: Kernel) -> None:
    """Before the loop, writes a line that is neither JSON nor UTF-8 to each of stdout and stderr."""
    for stream, line in ((sys.stdout, NOISE_ON_STDOUT), (sys.stderr, NOISE_ON_STDERR)):
        stream.buffer.write(line)
        stream.buffer.flush()


@_behaviour
def large_replies(kernel: Kernel, size: float = 4_000_000) -> None:
    """Adds a text block of this many bytes to each result."""
    kernel.on_call.append(lambda content: content.append(text("x" * int(size))))


@_behaviour
def image_replies(kernel: Kernel) -> None:
    """Adds a PNG block to each result."""
    kernel.on_call.append(
        lambda content: content.append({"type": "image", "data": PNG, "mimeType": "image/png"})
    )


@_behaviour
def behind_interop(kernel: Kernel) -> None:
    """Starts the wrong server unless WSLENV carries MCP_SERVER_NAME towards Windows."""
    entries = [entry.partition("/") for entry in os.environ.get("WSLENV", "").split(":")]
    if not any(name == "MCP_SERVER_NAME" and "u" not in flags for name, _, flags in entries):
        kernel.server = DEFAULT_SERVER


@_behaviour
def echoes(kernel: Kernel) -> None:
    """Speaks no MCP, and copies each byte from stdin to stdout at once."""

    def copy() -> None:
        while chunk := os.read(sys.stdin.fileno(), 1 << 16):
            sys.stdout.buffer.write(chunk)
            sys.stdout.buffer.flush()
        kernel.leave("eof")

    kernel.before_loop.append(copy)


@_behaviour
def lifetime(kernel: Kernel, seconds: float = 120) -> None:
    """The kernel and each descendant end themselves after this long, whatever happens."""
    kernel.lifetime = seconds
