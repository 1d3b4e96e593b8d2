"""The paths suite's fixtures."""

from collections.abc import Iterator

import pytest

from dshrig_conformance.jsonl_program import program_under_test
from dshrig_conformance.paths.oracle import Bash
from dshrig_conformance.paths.translator import Translator
from dshrig_conformance.real_bash import find_bash


@pytest.fixture(scope="session")
def translator(pytestconfig: pytest.Config) -> Iterator[Translator]:
    with program_under_test(pytestconfig.getoption("command"), reference="translate") as program:
        yield Translator(program)


@pytest.fixture(scope="session")
def bash(tmp_path_factory: pytest.TempPathFactory) -> Bash:
    return Bash(find_bash(), tmp_path_factory.mktemp("bash"))
