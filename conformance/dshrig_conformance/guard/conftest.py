"""The guard suite's fixtures."""

import sys
from collections.abc import Iterator

import pytest

from dshrig_conformance.guard.oracle import StubbedBash
from dshrig_conformance.guard.subject import Guard
from dshrig_conformance.jsonl_program import JsonlProgram
from dshrig_conformance.real_bash import find_bash

_REFERENCE = (sys.executable, "-P", "-m", "dshrig", "wsl", "guard", "--jsonl")


@pytest.fixture(scope="session")
def guard(pytestconfig: pytest.Config) -> Iterator[Guard]:
    command = pytestconfig.getoption("command")
    with JsonlProgram(_REFERENCE if command is None else command) as program:
        yield Guard(program)


@pytest.fixture(scope="module")
def bash(tmp_path_factory: pytest.TempPathFactory) -> StubbedBash:
    return StubbedBash(find_bash(), tmp_path_factory.mktemp("stubs"))
