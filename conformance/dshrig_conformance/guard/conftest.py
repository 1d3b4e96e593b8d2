"""The guard suite's fixtures."""

from collections.abc import Iterator

import pytest

from dshrig_conformance.guard.oracle import StubbedBash
from dshrig_conformance.guard.subject import Guard
from dshrig_conformance.jsonl_program import program_under_test
from dshrig_conformance.real_bash import find_bash


@pytest.fixture(scope="session")
def guard(pytestconfig: pytest.Config) -> Iterator[Guard]:
    with program_under_test(pytestconfig.getoption("command"), reference="guard") as program:
        yield Guard(program)


@pytest.fixture(scope="module")
def bash(tmp_path_factory: pytest.TempPathFactory) -> StubbedBash:
    return StubbedBash(find_bash(), tmp_path_factory.mktemp("stubs"))
