"""The WSL suite's fixtures. A plugin reads its settings once, so each set of them gets a boot."""

import os
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

import dshrig
import dshrig_fakes
from dshrig.base.errors import Unavailable
from dshrig.bridge.provider import RealProvider
from dshrig.bridge.reach import reach_of_tests
from dshrig.bridge.running_host import Profile
from dshrig.seams.basics import SeamError
from dshrig.testing.plugin import GIVEN_HOST
from dshrig_conformance.wsl.stage import CONFIGURED, MISCONFIGURED, Stage, install_machine

Open = Callable[[], AbstractContextManager[Stage]]


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--installed", type=Path, help="The installed plugin, pickled.")


def _booted(
    config: pytest.Config, folders: pytest.TempPathFactory, settings: dict[str, str]
) -> Iterator[Open]:
    folder = folders.mktemp("windows")
    install_machine(folder)
    # Where a bundle of dshrig's own, and the fake, find their code in an editable install.
    sources = [Path(package.__path__[0]).parent for package in (dshrig, dshrig_fakes)]
    reach = reach_of_tests((), folder)
    env = {
        "PATH": os.pathsep.join([str(folder), os.environ.get("PATH", os.defpath)]),
        "DSHRIG_PYTHON": sys.executable,
        "PYTHONPATH": str(sources[0]),
    }
    provider = RealProvider(
        config.stash[GIVEN_HOST],
        reach=None
        if config.getoption("dsh_no_sandbox")
        else replace(reach, readable=(*reach.readable, *sources)),
        profile=Profile((pickle.loads(config.getoption("installed").read_bytes()),), env | settings),
    )

    @contextmanager
    def open_stage() -> Iterator[Stage]:
        with provider.scope() as scope:
            yield Stage(scope, folder)

    with closing(provider):
        # A host that only the settings have stopped is the plugin's failure, in the requirement on them.
        if not settings:
            try:
                assert provider.pid
            except SeamError as error:
                raise Unavailable(f"The host does not boot with this plugin. {error}") from None
        yield open_stage


@pytest.fixture(scope="session")
def plain_host(pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Open]:
    yield from _booted(pytestconfig, tmp_path_factory, {})


@pytest.fixture(scope="module")
def configured_host(pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Open]:
    yield from _booted(pytestconfig, tmp_path_factory, CONFIGURED)


@pytest.fixture(scope="module")
def misconfigured_host(
    pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[Open]:
    yield from _booted(pytestconfig, tmp_path_factory, MISCONFIGURED)


@pytest.fixture
def wsl(plain_host: Open) -> Iterator[Stage]:
    with plain_host() as stage:
        yield stage


@pytest.fixture
def configured(configured_host: Open) -> Iterator[Stage]:
    with configured_host() as stage:
        yield stage


@pytest.fixture
def misconfigured(misconfigured_host: Open) -> Iterator[Stage]:
    with misconfigured_host() as stage:
        yield stage
