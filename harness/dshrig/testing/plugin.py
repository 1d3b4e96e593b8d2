"""Fixtures that run a test on the stand-in host or on real DSH builds.

pytest loads this module in every project that has dshrig installed, so it imports the rest only on use.
"""

from __future__ import annotations

import os
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

import pytest
from _pytest.runner import runtestprotocol

if TYPE_CHECKING:
    from pathlib import Path

    from dshrig.hosts.host import Host
    from dshrig.seams.provider import Provider, Scope
    from dshrig.testing.host import DshHost
    from dshrig.trial.confinement import Reach

# The runner of suites hands over the very build that it reports on: `latest` may be another a moment later.
GIVEN_HOST: pytest.StashKey[Host] = pytest.StashKey()
# The stand-in, and DEFAULT_HOST for a test that asks for more than it has.
AUTO = "auto"
# No tag: that needs npm on every run, and would change a project's results from one day to the next.
DEFAULT_HOST = "0.2.1-rc.2"
# What AUTO becomes for such a test. Its provider outlives the fixture, which the stand-in's tests take back.
_FALLBACK = object()
_FALLBACK_PROVIDER: pytest.StashKey[Provider | str] = pytest.StashKey()
_MISSED_A_SEAM: pytest.StashKey[bool] = pytest.StashKey()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("dshrig").addoption(
        "--dsh-host",
        action="append",
        metavar="HOST",
        help="Run the tests that use dsh_host on this DSH: a version, a folder, shim or shim:VERSION for "
        f"the stand-in, or auto (the default) for the stand-in where it will do and else {DEFAULT_HOST}. "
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
    """The running host. Each worker keeps one warm."""
    from dshrig.bridge.reach import reach_of_tests

    config = request.config
    if request.param is not _FALLBACK or _FALLBACK_PROVIDER not in config.stash:
        projects = {config.rootpath, config.invocation_params.dir}
        is_confined = dsh_sandbox and request.param != AUTO
        reach = reach_of_tests(projects, tmp_path_factory.getbasetemp()) if is_confined else None
        spec = (
            DEFAULT_HOST if request.param is _FALLBACK else "shim" if request.param == AUTO else request.param
        )
        booted = _boot(spec, reach, renews=not _is_own_suite(config))
        if request.param is not _FALLBACK:
            with closing(_or_fail(booted)) as provider:
                yield provider
            return
        config.stash[_FALLBACK_PROVIDER] = booted
    yield _or_fail(config.stash[_FALLBACK_PROVIDER])


@pytest.hookimpl(trylast=True)
def pytest_sessionfinish(session: pytest.Session) -> None:
    provider = session.config.stash.get(_FALLBACK_PROVIDER, "")
    if not isinstance(provider, str):
        provider.close()


@pytest.fixture
def dsh_host(dsh_provider: Provider) -> Iterator[DshHost]:
    """This test's share of the host. What it mounts, and what its plugins write, is gone after it."""
    from dshrig.testing.host import DshHost

    with dsh_provider.scope() as scope:
        yield DshHost(scope)


@pytest.fixture
def dsh_bare(dsh_provider: Provider) -> Iterator[Scope]:
    """New instances of the host's tools, subprocess, jobs and shellEnv services, and nothing else."""
    with dsh_provider.bare_scope() as scope:
        yield scope


def pytest_runtest_protocol(item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
    """Only running a test shows what it needs, so one that the stand-in skips begins again on DSH."""
    params = getattr(getattr(item, "callspec", None), "params", {})
    if params.get("dsh_provider") != AUTO:
        return None
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    reports = runtestprotocol(item, log=False, nextitem=nextitem)
    if item.stash.get(_MISSED_A_SEAM, False) and not any(report.failed for report in reports):
        # pytest makes a fixture anew, with all that were built on it, when its parameter changes.
        params["dsh_provider"] = _FALLBACK
        item.add_report_section("setup", "host", f"This test needs a real host, and got DSH {DEFAULT_HOST}.")
        reports = runtestprotocol(item, log=False, nextitem=nextitem)
    for report in reports:
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True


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
        item.stash[_MISSED_A_SEAM] = True
        raise pytest.skip.Exception(str(missing), _use_item_location=True) from None


def _boot(spec: str | Host, reach: Reach | None, *, renews: bool) -> Provider | str:
    """Or why it cannot be, so that such a host is tried once and not for every test."""
    from dshrig.base.errors import DshrigError
    from dshrig.replay.providers import provider_of
    from dshrig.seams.basics import SeamError

    try:
        provider = provider_of(spec, reach, renews=renews)
        with provider.scope():
            return provider
    except (DshrigError, SeamError) as error:
        return str(error)


def _or_fail(booted: Provider | str) -> Provider:
    if isinstance(booted, str):
        # Its sentence says it all, and pytest would print it under a traceback for every test.
        pytest.fail(booted, pytrace=False)
    return booted


def _is_own_suite(config: pytest.Config) -> bool:
    """A suite of requirements reports on the one host that it was given, and its samples write nothing."""
    return bool(config.getoption("suite_events", None))


def _chosen_hosts(config: pytest.Config) -> dict[str, str]:
    """Each host, with the name that it was given by."""
    if typed := config.getoption("dsh_host"):
        values, base = typed, config.invocation_params.dir
    else:
        values, base = (
            config.getini("dsh_hosts") or ["shim" if _is_own_suite(config) else AUTO],
            config.rootpath,
        )
    names = [
        name.strip() for value in values for name in ([value] if _folder(value, base) else value.split(","))
    ]
    if not any(names):
        pytest.fail("--dsh-host names no host. Give auto, shim, a version or a folder.", pytrace=False)
    return {_spec(name, base): name for name in names if name}


def _spec(name: str, base: Path) -> str:
    """A folder is made absolute now, because tests change the working folder."""
    from dshrig.hosts.spec import parse_release

    is_word = name.lower() in (AUTO, "shim", "installed")
    folder = _folder(name, base)
    return str(folder) if folder and not is_word and not parse_release(name) else name


def _folder(name: str, base: Path) -> Path | None:
    path = base / os.path.expanduser(name)  # noqa: PTH111 (pathlib raises for an unknown user)
    return path if name.strip() and os.path.isdir(path) else None  # noqa: PTH112 (and for a long name)
