"""The guard suite's fixtures."""

import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest

from dshrig_conformance.guard.oracle import StubbedBash
from dshrig_conformance.guard.subject import Guard
from dshrig_conformance.jsonl_program import JsonlProgram

_REFERENCE = (sys.executable, "-P", "-m", "dshrig", "wsl", "guard", "--jsonl")


@pytest.fixture(scope="session")
def guard(pytestconfig: pytest.Config) -> Iterator[Guard]:
    command = pytestconfig.getoption("command")
    with JsonlProgram(_REFERENCE if command is None else command) as program:
        yield Guard(program)


@pytest.fixture(scope="module")
def bash(tmp_path_factory: pytest.TempPathFactory) -> StubbedBash:
    if sys.platform == "win32":
        pytest.skip("needs a POSIX bash, and the one on Windows may be the launcher of WSL")
    program = shutil.which("bash")
    if not program:
        if os.environ.get("CI") == "true":
            pytest.fail("bash is not on PATH. Install it.")
        pytest.skip("needs bash")
    return StubbedBash(Path(program), tmp_path_factory.mktemp("stubs"))
