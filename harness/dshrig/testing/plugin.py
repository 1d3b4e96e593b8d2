"""Fixtures that run a test on the stand-in host or on real DSH builds.

pytest loads this module in every project that has dshrig installed, so it imports the rest only on use.
"""

from __future__ import annotations

import os
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from pathlib import Path

    from dshrig.hosts.host import Host
    from dshrig.seams.provider import Provider, Scope

# The runner of suites hands over the very build that it reports on: `latest` may be another a moment later.
GIVEN_HOST: pytest.StashKey[Host] = pytest.StashKey()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("dshrig").addoption(
        "--dsh-host",
        action="append",
        metavar="HOST",
        help="Run the tests that use dsh_host on this DSH: shim (the default), a version or a folder. "
        "Repeat it, or separate hosts with commas.",
    )
    parser.getgroup("dshrig").addoption(
        "--dsh-no-sandbox", action="store_true", help="Let a real DSH reach the network and your files."
    )
    parser.addini("dsh_hosts", "The default for --dsh-host.", type="linelist")


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "dsh_provider" not in metafunc.fixturenames:
        return
    if given := metafunc.config.stash.get(GIVEN_HOST, None):
        hosts = [pytest.param(given, id=given.version)]
    else:
        hosts = [pytest.param(spec, id=name) for spec, name in _chosen_hosts(metafunc.config).items()]
    metafunc.parametrize("dsh_provider", hosts, indirect=True, scope="session")


def pytest_report_header(config: pytest.Config) -> str | None:
    if not (config.getoption("dsh_host") or config.getini("dsh_hosts")) or config.getoption("dsh_no_sandbox"):
        return None
    from dshrig.trial.confinement import warning

    return (line := warning(sandbox=True)) and f"dshrig: {line}"


@pytest.fixture(scope="session")
def dsh_sandbox(pytestconfig: pytest.Config) -> bool:
    """Whether a real host is confined. A conftest.py may override it."""
    return not pytestconfig.getoption("dsh_no_sandbox")


@pytest.fixture(scope="session")
def dsh_provider(
    request: pytest.FixtureRequest, dsh_sandbox: bool, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[Provider]:
    """The running host. Each worker keeps one warm at a time."""
    from dshrig.base.errors import DshrigError
    from dshrig.bridge.reach import reach_of_tests
    from dshrig.replay.providers import provider_of
    from dshrig.seams.basics import SeamError

    projects = {request.config.rootpath, request.config.invocation_params.dir}
    reach = reach_of_tests(projects, tmp_path_factory.getbasetemp()) if dsh_sandbox else None
    try:
        provider = provider_of(request.param, reach)
        # Booted here, so that a host that cannot boot is tried once and not for every test.
        with provider.scope():
            pass
    except (DshrigError, SeamError) as error:
        # Its sentence says it all, and pytest would print it under a traceback for every test.
        raise pytest.fail.Exception(str(error), pytrace=False) from None
    with closing(provider):
        yield provider


@pytest.fixture
def dsh_host(dsh_provider: Provider) -> Iterator[Scope]:
    """This test's share of the host. All that the test mounts or registers is gone after it."""
    with dsh_provider.scope() as scope:
        yield scope


@pytest.fixture
def dsh_bare(dsh_provider: Provider) -> Iterator[Scope]:
    """New instances of the host's tools, subprocess, jobs and shellEnv services, and nothing else."""
    with dsh_provider.bare_scope() as scope:
        yield scope


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item: pytest.Item) -> Generator[None]:
    with _skipping_missing_seams(item):
        yield


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None]:
    with _skipping_missing_seams(item):
        yield


@contextmanager
def _skipping_missing_seams(item: pytest.Item) -> Iterator[None]:
    __tracebackhide__ = True
    if "dsh_provider" not in getattr(item, "fixturenames", ()):
        yield
        return
    from dshrig.seams.basics import SeamMissing

    try:
        yield
    except SeamMissing as missing:
        raise pytest.skip.Exception(str(missing), _use_item_location=True) from None


def _chosen_hosts(config: pytest.Config) -> dict[str, str]:
    """Each host, with the name that it was given by."""
    if typed := config.getoption("dsh_host"):
        values, base = typed, config.invocation_params.dir
    else:
        values, base = config.getini("dsh_hosts") or ["shim"], config.rootpath
    names = [
        name.strip() for value in values for name in ([value] if _folder(value, base) else value.split(","))
    ]
    if not any(names):
        pytest.fail("--dsh-host names no host. Give shim, a version or a folder.", pytrace=False)
    return {_spec(name, base): name for name in names if name}


def _spec(name: str, base: Path) -> str:
    """A folder is made absolute now, because tests change the working folder."""
    from dshrig.hosts.spec import parse_release

    is_word = name.lower() in ("shim", "installed")
    folder = _folder(name, base)
    return str(folder) if folder and not is_word and not parse_release(name) else name


def _folder(name: str, base: Path) -> Path | None:
    path = base / os.path.expanduser(name)  # noqa: PTH111 (pathlib raises for an unknown user)
    return path if name.strip() and os.path.isdir(path) else None  # noqa: PTH112 (and for a long name)
