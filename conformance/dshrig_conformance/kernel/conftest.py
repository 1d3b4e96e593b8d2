"""The kernel suite's fixtures."""

import sys
from collections.abc import Iterator
from contextlib import closing

import pytest

from dshrig.hosts.obtain import obtain
from dshrig_conformance.kernel.session import Session
from dshrig_conformance.kernel.stage import PLACEHOLDERS, Stage
from dshrig_conformance.template import Template, parse_template

_SERVE = (sys.executable, "-P", "-m", "dshrig", "serve", "{plugin}")
_OPTIONS = ("--plugin-config", "{config}", "--hints", "{hints}", "--project", "{project}")


@pytest.fixture(scope="session")
def stage(pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Stage]:
    command = pytestconfig.getoption("command")
    template = _reference() if command is None else parse_template("--command", command, PLACEHOLDERS)
    with closing(Stage(template, tmp_path_factory.mktemp("kernel"))) as stage:
        yield stage


@pytest.fixture
def probe(stage: Stage) -> Session:
    return stage.probe()


def _reference() -> Template:
    """The host is fetched first, so that a failed download is not taken for the adapter's fault."""
    return Template("--command", (*_SERVE, "--host", obtain("latest").version, *_OPTIONS))
