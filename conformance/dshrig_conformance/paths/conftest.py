"""The paths suite's fixtures."""

import sys
from collections.abc import Iterator

import pytest

from dshrig_conformance.jsonl_program import JsonlProgram
from dshrig_conformance.paths.oracle import Bash
from dshrig_conformance.paths.translator import Translator
from dshrig_conformance.real_bash import find_bash

_REFERENCE = (sys.executable, "-P", "-m", "dshrig", "wsl", "translate", "--jsonl")


@pytest.fixture(scope="session")
def translator(pytestconfig: pytest.Config) -> Iterator[Translator]:
    command = pytestconfig.getoption("command")
    with JsonlProgram(_REFERENCE if command is None else command) as program:
        yield Translator(program)


@pytest.fixture(scope="session")
def bash(tmp_path_factory: pytest.TempPathFactory) -> Bash:
    return Bash(find_bash(), tmp_path_factory.mktemp("bash"))
