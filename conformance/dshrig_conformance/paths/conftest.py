"""The paths suite's fixtures."""

import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest

from dshrig_conformance.jsonl_program import JsonlProgram
from dshrig_conformance.paths.oracle import Bash
from dshrig_conformance.paths.translator import Translator

_REFERENCE = (sys.executable, "-P", "-m", "dshrig", "wsl", "translate", "--jsonl")


@pytest.fixture(scope="session")
def translator(pytestconfig: pytest.Config) -> Iterator[Translator]:
    command = pytestconfig.getoption("command")
    with JsonlProgram(_REFERENCE if command is None else command) as program:
        yield Translator(program)


@pytest.fixture(scope="session")
def bash(tmp_path_factory: pytest.TempPathFactory) -> Bash:
    if sys.platform == "win32":
        pytest.skip("needs a POSIX bash, and the one on Windows may be the launcher of WSL")
    program = shutil.which("bash")
    if not program:
        if os.environ.get("CI") == "true":
            pytest.fail("bash is not on PATH. Install it.")
        pytest.skip("needs bash")
    return Bash(Path(program), tmp_path_factory.mktemp("bash"))
