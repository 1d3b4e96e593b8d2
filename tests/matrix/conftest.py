import subprocess
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from os import environ
from pathlib import Path

import pytest

from dshrig.process.tree import ProcessTree


@dataclass
class Gateway:
    spec: str
    folder: Path
    process: subprocess.Popen


@pytest.fixture
def gateway(tmp_path_factory):
    """Starts a socket server on loopback, in a folder whose pytest settings would wreck any session."""
    with ExitStack() as servers:

        def start(conduct):
            folder = tmp_path_factory.mktemp("gateway")
            (folder / "pytest.ini").write_text("[pytest]\naddopts = --no-such-option\n")
            (folder / "conftest.py").write_text("raise SystemExit('read')\n")
            command = [sys.executable, Path(__file__).with_name("gateway_server.py"), conduct]
            environment = {**environ, "PYTEST_ADDOPTS": "--no-such-option"}
            tree = servers.enter_context(
                ProcessTree(command, cwd=folder, env=environment, stdout=subprocess.PIPE)
            )
            return Gateway(f"socket=127.0.0.1:{int(tree.process.stdout.readline())}", folder, tree.process)

        yield start
