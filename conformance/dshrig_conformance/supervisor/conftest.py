"""The supervisor suite's options and fixtures."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pytest

from dshrig.base.errors import InputError, Unavailable
from dshrig_conformance.supervisor.client import Client
from dshrig_conformance.supervisor.commands import Commands, commands_from
from dshrig_conformance.supervisor.rig import DEFAULT_GRACE_MS, Rig, stop_ignoring_signals
from dshrig_conformance.template import and_said
from dshrig_conformance.waiting import START_PATIENCE, within


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--reclaim-command", metavar="TEMPLATE", help="What ends the supervisor's orphans.")


@pytest.fixture(scope="session")
def commands(pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory) -> Commands:
    """Tried once, so that a mistyped command is one error and not a failure of every requirement."""
    stop_ignoring_signals()
    reclaim = pytestconfig.getoption("reclaim_command")
    commands = commands_from(pytestconfig.getoption("command"), reclaim)
    with closing(Rig(commands, tmp_path_factory.mktemp("first"))) as rig:
        if reclaim and commands.reclaim and commands.reclaim.has("state_dir"):
            sweep = rig.reclaim(START_PATIENCE)
            if sweep.exit_status() != 0:
                raise InputError(f"--reclaim-command fails on an empty folder: {_ending(sweep)}. Correct it.")
        rig.install()
        client = rig.spawn(DEFAULT_GRACE_MS)
        if not within(START_PATIENCE, lambda: rig.events("start") or client.process.poll() is not None):
            raise Unavailable(
                f"The supervisor started no child in {START_PATIENCE} s{and_said(client.stderr)}. "
                "Check that --command runs what is appended to it."
            )
        # One that leaves its child to run alone has started it, however badly.
        if not within(2, lambda: rig.events("start")):
            raise InputError(
                f"--command does not start the child that is appended to it: {_ending(client)}. "
                "Correct it; it may have to end with --."
            )
    return commands


@pytest.fixture
def rig(commands: Commands, tmp_path: Path) -> Iterator[Rig]:
    with closing(Rig(commands, tmp_path)) as rig:
        yield rig


def _ending(client: Client) -> str:
    return f"it exited with status {client.process.returncode}{and_said(client.stderr)}"
