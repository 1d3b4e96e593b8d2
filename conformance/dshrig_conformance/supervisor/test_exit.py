"""What the client learns from the supervisor's own exit."""

import signal

import pytest

from dshrig_conformance.requirement import requirement
from dshrig_conformance.supervisor.client import EVALUATION, skip_on_windows
from dshrig_conformance.supervisor.rig import LONG_GRACE_MS, SOURCE, Rig
from dshrig_conformance.waiting import in_some_attempt


@requirement("exit.status", source=SOURCE, tier=2)
@pytest.mark.parametrize("status", [0, 70])
def test_status(rig: Rig, status: int) -> None:
    """When the child exits by itself, the supervisor exits with its status, though stdin is still open."""
    rig.install(f"crash={status}")
    client = rig.supervise()
    client.send(EVALUATION)
    assert client.exit_status() == status


@requirement("exit.status-after-eof", source=SOURCE, tier=2)
def test_status_after_eof(rig: Rig) -> None:
    """The status of a child that exits within the grace is passed on too."""

    def check() -> None:
        rig.install("exits-on-eof=7")
        client = rig.supervise(LONG_GRACE_MS)
        client.close_stdin()
        assert client.exit_status() == 7

    in_some_attempt(check)


@requirement("exit.signal", source=SOURCE, tier=2)
def test_signal(rig: Rig) -> None:
    """When someone else's signal kills the child, the supervisor exits with 128 plus its number, or by it."""
    skip_on_windows("exit by signal")
    rig.install()
    client = rig.supervise()
    for kernel in client.tree:
        kernel.terminate()
    assert client.exit_status() in (128 + signal.SIGTERM, -signal.SIGTERM)


@requirement("exit.spawn-failure", source=SOURCE)
def test_spawn_failure(rig: Rig) -> None:
    """If the child cannot be started, the supervisor says so on stderr alone and exits with a failure."""
    rig.install()
    rig.executable.unlink()
    client = rig.spawn()
    assert client.exit_status() != 0
    assert client.whole_stdout() == b""
    assert client.stderr.strip() != b""
