"""The kernels and descendants that are hardest to end."""

import os
import sys
import time

import pytest

from dshrig_conformance.requirement import requirement
from dshrig_conformance.supervisor.client import EVALUATION, Client
from dshrig_conformance.supervisor.rig import LONG_GRACE_MS, SOURCE, STUBBORN, Rig
from dshrig_conformance.waiting import PATIENCE, within

_FLOOD_BYTES = 1 << 20
# Twice as long as the MCP client waits before it kills the supervisor.
_GIVEN_UP_SECONDS = 8


@requirement("tree.child", source=SOURCE)
def test_child(rig: Rig) -> None:
    """After the end of stdin, a child that ignores it and SIGTERM is ended."""
    rig.install(*STUBBORN)
    client = rig.supervise()
    client.close_stdin()
    if not within(_GIVEN_UP_SECONDS, lambda: not client.living()):
        pytest.fail(f"The child was still running {_GIVEN_UP_SECONDS} s after the end of stdin.")


@requirement("tree.graceful-exit", source=SOURCE, needs=("trigger.eof",))
def test_graceful_exit(rig: Rig) -> None:
    """The descendants of a child that exits on EOF are ended too."""
    rig.install("grandchildren")
    client = rig.supervise(LONG_GRACE_MS)
    client.close_stdin()
    assert client.survivors() == []


@requirement("tree.escapees", source=SOURCE, tier=2, needs=("trigger.eof",))
@pytest.mark.parametrize("behaviours", [STUBBORN, ()], ids=["forced", "graceful"])
def test_escapees(rig: Rig, behaviours: tuple[str, ...]) -> None:
    """Descendants that called setsid or forked twice are ended, however the child went."""
    rig.install("escapees", *behaviours)
    client = rig.supervise()
    client.close_stdin()
    assert client.survivors() == []


@requirement("tree.holds-stdout", source=SOURCE, tier=2, needs=("trigger.crash",))
def test_holds_stdout(rig: Rig) -> None:
    """A descendant that keeps stdout open does not hide the child's crash, and is ended."""
    rig.install("holds-stdout", "crash")
    client = rig.supervise()
    client.send(EVALUATION)
    assert client.survivors() == []


@requirement("tree.busy", source=SOURCE, needs=("tree.child",))
def test_busy(rig: Rig) -> None:
    """A child in the middle of an evaluation, which sees no EOF, is ended."""
    rig.install("busy")
    client = rig.supervise()
    client.send(EVALUATION)
    within(PATIENCE, lambda: len(rig.events("request")) > 1)
    client.close_stdin()
    assert client.survivors() == []


@requirement("tree.stops-reading", source=SOURCE, tier=2, needs=("tree.child",))
def test_stops_reading(rig: Rig) -> None:
    """The end of stdin is noticed even behind input that the child has stopped reading."""
    rig.install("stops-reading")
    client = rig.supervise()
    _flood(client)
    client.close_stdin()
    assert client.survivors() == []


@requirement("tree.restart", source=SOURCE, needs=("tree.child",))
def test_restart(rig: Rig) -> None:
    """A stop while the child is still starting leaves nothing, and a second start at once works."""
    rig.install("slow-start=3600")
    first = rig.spawn()
    assert rig.logs("start"), f"The child was not started in {PATIENCE} s."
    rig.find_tree(first)
    rig.install()
    first.close_stdin()
    second = rig.supervise()
    assert first.survivors() == []
    assert second.answers(), "The second kernel ended with the first."


def _flood(client: Client) -> None:
    """Write until the supervisor takes no more. A blocked write would keep the pipe from being closed."""
    if sys.platform == "win32" and sys.version_info < (3, 12):
        pytest.skip("On Windows, filling a pipe without blocking needs Python 3.12.")
    assert client.process.stdin
    pipe = client.process.stdin.fileno()
    os.set_blocking(pipe, False)
    written, progressed = 0, time.monotonic()
    while written < _FLOOD_BYTES and time.monotonic() - progressed < 0.5:
        try:
            written += os.write(pipe, b" " * 1023 + b"\n")
            progressed = time.monotonic()
        except BlockingIOError:
            time.sleep(0.01)
