import subprocess
import sys
from concurrent.futures import Future
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from dshrig.bridge.provider import RealProvider
from dshrig.seams.basics import SeamError
from dshrig.seams.subprocess import Collect, SpawnSpec
from dshrig.storage.scratch import scratch

pytestmark = pytest.mark.real_host

HOLD_A_HOST = """
from dshrig.bridge.provider import RealProvider
from dshrig.hosts.obtain import obtain
provider = RealProvider(obtain("pypi:0.1.1rc1"))
print(provider.pid, flush=True)
input()
"""


def python(scope, source="import time; time.sleep(600)"):
    return scope.ctx.subprocess.spawn(
        SpawnSpec(
            argv=[sys.executable, "-c", source],
            cwd=str(Path.cwd()),
            grace_ms=100,
            stdin="ignore",
            stdout=Collect(10_000),
            stderr="inherit",
        )
    )


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def provider(small_host):
    with closing(RealProvider(small_host, answer_seconds=3)) as provider:
        yield provider


def test_one_host_serves_scopes_that_leave_nothing_to_each_other(warm_provider):
    with warm_provider.scope() as first:
        pid = warm_provider.pid
        first.ctx.provide("mine", 1)
        first.ctx.logger.warn("careful")
        assert first.logs() == ["careful"]
        child = psutil.Process(python(first).pid)
    with warm_provider.scope() as second:
        assert (warm_provider.pid, second.ctx.get("mine"), second.logs()) == (pid, None, [])
        assert is_gone(child)


def test_the_environment_holds_only_what_a_bare_scope_adds(provider, monkeypatch):
    monkeypatch.setenv("PRIVATE", "1")
    show = "import os; print(sorted({'PRIVATE', 'ADDED', 'DSHRIG_BRIDGE'} & set(os.environ)), end='')"
    for env, expected in (({"ADDED": "1"}, "['ADDED']"), (None, "[]")):
        with provider.bare_scope(env) as scope:
            child = python(scope, show)
            child.done.result(10)
            assert child.collected_stdout.read_from(0).text == expected


def test_a_crash_fails_what_waits_with_the_last_output(provider, write_plugin, recwarn):
    crash = "export const apply = () => new Promise(() => setImmediate(() => { throw new Error('boom') }))"
    with provider.scope() as scope:
        pid = provider.pid
        child = python(scope)
        process = psutil.Process(child.pid)
        with pytest.raises(SeamError, match=r"(?s)ended with status 1.*boom"):
            scope.load(write_plugin({"index.js": crash})).settled().result()
        with pytest.raises(SeamError, match="ended"):
            child.done.result(10)
        assert is_gone(process)
    assert "boom" in str(recwarn.pop(RuntimeWarning).message)
    with provider.scope() as scope:
        assert provider.pid != pid
        assert scope.ctx.tools.schemas() == []


@pytest.mark.skipif(sys.platform == "win32", reason="execve")
@pytest.mark.filterwarnings("ignore:DSH .* ended")
def test_the_status_is_the_hosts_own_though_its_connection_closes_first(provider, write_plugin):
    linger = "export const apply = () => process.execve('/bin/sh', ['sh', '-c', 'sleep 0.3; exit 7'])"
    with provider.scope() as scope, pytest.raises(SeamError, match="ended with status 7"):
        scope.load(write_plugin({"index.js": linger})).settled().result()


@pytest.mark.filterwarnings("ignore:DSH .* gave no answer")
def test_a_hung_host_is_replaced_even_under_a_wait_without_deadline(provider):
    with provider.scope() as scope:
        child = python(scope)
        host = psutil.Process(provider.pid)
        host.suspend()
        with pytest.raises(SeamError, match="gave no answer"):
            child.done.result()
        assert is_gone(host)
    with provider.scope() as scope:
        assert scope.ctx.tools.schemas() == []


def test_a_disposer_that_never_finishes_costs_the_host(provider):
    pid = provider.pid
    with pytest.raises(SeamError, match="never finished"), provider.scope() as scope:
        scope.ctx.effect(lambda: Future)
    with provider.scope():
        assert provider.pid != pid


def test_closing_removes_the_host_and_its_home(provider):
    host = psutil.Process(provider.pid)
    work = Path(host.cwd())
    provider.close()
    assert is_gone(host)
    assert not work.parent.exists()


@pytest.mark.usefixtures("small_host")
def test_the_host_ends_when_python_is_killed(tmp_path, monkeypatch):
    # A process sweeps each temp folder once, and this one has swept the usual folder already.
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    command = [sys.executable, "-c", HOLD_A_HOST]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as owner:
        host = psutil.Process(int(owner.stdout.readline()))
        work = Path(host.cwd())
        owner.kill()
    psutil.wait_procs([host], timeout=10)
    assert is_gone(host)
    with scratch("next-run"):
        assert not work.parent.exists()
