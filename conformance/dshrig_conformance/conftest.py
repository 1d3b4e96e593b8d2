"""What every suite shares."""

import json

import pytest

from dshrig.seams.basics import Json
from dshrig_conformance.observation import PROPERTY, plain
from dshrig_conformance.requirement import MARKER, Observed


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--command", metavar="TEMPLATE", help="What to check, in place of the reference.")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", f"{MARKER}(id, source, tier, needs): one sentence of a contract")


@pytest.fixture
def observed(request: pytest.FixtureRequest) -> Observed:
    def keep(**facts: Json) -> None:
        request.node.user_properties.append((PROPERTY, json.dumps(facts, default=plain)))

    return keep
