"""The grace is long enough for the kernel to leave, and over before the client's SIGTERM."""

import time

import pytest

from dshrig_conformance.requirement import requirement
from dshrig_conformance.supervisor.rig import DEFAULT_GRACE_MS, LONG_GRACE_MS, SOURCE, STUBBORN, Rig
from dshrig_conformance.supervisor.triggers import TRIGGERS
from dshrig_conformance.waiting import PATIENCE, in_some_attempt, within

CLIENT_SIGTERM_MS = 2000
# Timers on Windows are coarse, and a supervisor may start its kill a little early.
_EARLY_MS = 100


@requirement("grace.stdin-first", source=SOURCE)
@pytest.mark.parametrize("trigger", TRIGGERS)
def test_stdin_first(rig: Rig, trigger: str) -> None:
    """On EOF and on each signal, the child's stdin is closed first, so that it can exit by itself."""

    def check() -> None:
        rig.install("slow-exit=0.05")
        client = rig.supervise(LONG_GRACE_MS)
        TRIGGERS[trigger](client)
        client.survivors()
        assert rig.events("eof"), f"After the trigger {trigger}, the child saw no EOF."
        assert rig.events("exit"), f"After the trigger {trigger}, the child had no time to exit."

    in_some_attempt(check)


@requirement("grace.waited", source=SOURCE, needs=("tree.child",))
def test_waited(rig: Rig) -> None:
    """With a grace of 1300 ms, a child that stays is left alone for that long."""
    rig.needs("grace_ms")
    rig.install("ignores-eof")
    assert _milliseconds_to_end(rig, 1300, PATIENCE) >= 1300 - _EARLY_MS


@requirement("grace.in-time", source=SOURCE, needs=("tree.child",))
def test_in_time(rig: Rig) -> None:
    """With the usual grace, the tree is gone within 2000 ms of the EOF, before the client's SIGTERM."""
    _assert_in_time(rig, DEFAULT_GRACE_MS)


@requirement("grace.longest", source=SOURCE, tier=2, needs=("grace.in-time",))
def test_longest(rig: Rig) -> None:
    """A grace of 1999 ms is accepted, and the tree is still gone within 2000 ms of the EOF."""
    rig.needs("grace_ms")
    _assert_in_time(rig, CLIENT_SIGTERM_MS - 1)


@requirement("grace.refused", source=SOURCE)
@pytest.mark.parametrize("grace_ms", [CLIENT_SIGTERM_MS, 60_000])
def test_refused(rig: Rig, grace_ms: int) -> None:
    """A grace of 2000 ms or more is refused with a reason on stderr, and no child is started."""
    rig.needs("grace_ms")
    rig.install()
    client = rig.spawn(grace_ms)
    within(PATIENCE, lambda: rig.events("start") or client.process.poll() is not None)
    assert not bool(rig.events("start")), f"The child was started with a grace of {grace_ms} ms."
    assert client.exit_status() != 0
    assert client.stderr.strip() != b""


def _assert_in_time(rig: Rig, grace_ms: int) -> None:
    def check() -> None:
        rig.install(*STUBBORN)
        milliseconds = _milliseconds_to_end(rig, grace_ms, CLIENT_SIGTERM_MS / 1000)
        assert milliseconds < CLIENT_SIGTERM_MS, f"The kernel was still there after {milliseconds} ms."

    in_some_attempt(check)


def _milliseconds_to_end(rig: Rig, grace_ms: int, at_most_seconds: float) -> int:
    client = rig.supervise(grace_ms)
    started = time.monotonic()
    client.close_stdin()
    within(at_most_seconds, lambda: not client.living())
    return int((time.monotonic() - started) * 1000)
