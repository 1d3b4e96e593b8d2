"""How the MCP client ends a server, measured. A supervisor's grace period has to fit inside these times."""

import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pytest
from filelock import FileLock, Timeout

from dshrig.seams.basics import Json
from dshrig.seams.provider import Provider, Scope
from dshrig_conformance.host.mcp_rig import DEADLINE, Mounted
from dshrig_conformance.host.subprocess_stage import eventually
from dshrig_conformance.requirement import Observed, requirement

SOURCE = "@modelcontextprotocol/sdk/dist/esm/client/stdio.js"
# A timer is never early by more than rounding, but a busy machine makes it late.
EARLY, LATE = 0.05, 1.5


@dataclass(frozen=True)
class Ladder:
    # Seconds from the disposal to `eof`, `sigterm` and `death`, for those that came.
    times: dict[str, float]
    helper_events: list[str]
    helper_lives: bool


@pytest.fixture(scope="module")
def ladder(dsh_provider: Provider, tmp_path_factory: pytest.TempPathFactory) -> Ladder:
    """One close of a server that outlasts EOF and SIGTERM serves every requirement, as it takes 4 seconds."""
    if sys.platform == "win32":
        pytest.skip("Windows has no SIGTERM that a process could outlast.")
    with dsh_provider.scope() as scope:
        folder = tmp_path_factory.mktemp("ladder")
        client = Mounted(scope, folder, survives=["eof", "sigterm"], helper=True, lifetime=DEADLINE)
        eventually(lambda: client.events("helper"), "the server's child starts")
        started = time.time()
        disposed = client.fiber.dispose()
        times = {"death": time.time() - started} if _dies(client, client.session()[0], 10) else {}
        disposed.result(DEADLINE)
        times |= {event["event"]: event["time"] - started for event in reversed(client.session())}
        helper_lives = not _dies(client, client.events("helper")[0], 0.1)
        return Ladder(times, [event["event"] for event in client.events("helper")], helper_lives)


def _dies(client: Mounted, start: Json, seconds: float) -> bool:
    try:
        with FileLock(f"{client.log}.{start['process']}").acquire(seconds, poll_interval=0.01):
            return True
    except Timeout:
        return False


def _assert_comes_at(ladder: Ladder, step: str, seconds: float) -> None:
    assert step in ladder.times
    assert ladder.times[step] >= seconds - EARLY
    assert ladder.times[step] < seconds + LATE


@requirement("mcp.close-eof", source=SOURCE)
def test_close_eof(dsh_host: Scope, observed: Observed, tmp_path: Path) -> None:
    """Closing first ends the server's stdin. A server that exits on that gets no signal."""
    client = Mounted(dsh_host, tmp_path)
    client.fiber.dispose().result(DEADLINE)
    events = [event["event"] for event in client.session() if event["event"] != "message"]
    observed(events=events)
    assert events == ["start", "eof"]


@requirement("mcp.close-eof-at-once", source=SOURCE)
def test_close_eof_at_once(ladder: Ladder) -> None:
    """The end of stdin comes as soon as the client is disposed."""
    _assert_comes_at(ladder, "eof", 0)


@requirement("mcp.close-sigterm", source=SOURCE)
def test_close_sigterm(ladder: Ladder) -> None:
    """A server that is still running gets SIGTERM after 2 seconds."""
    _assert_comes_at(ladder, "sigterm", 2)


@requirement("mcp.close-sigkill", source=SOURCE)
def test_close_sigkill(ladder: Ladder) -> None:
    """A server that outlasts SIGTERM is killed after 4 seconds."""
    _assert_comes_at(ladder, "death", 4)


@requirement("mcp.close-direct-child", source=SOURCE)
def test_close_direct_child(ladder: Ladder, observed: Observed) -> None:
    """The signals reach the server alone: a child of it is left running."""
    observed(child_events=ladder.helper_events, child_lives=ladder.helper_lives)
    assert (ladder.helper_events, ladder.helper_lives) == (["start"], True)
