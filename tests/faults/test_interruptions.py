"""Ctrl-C, then SIGKILL, at each stage. Each run is also the next run of the one before."""

import shlex
import signal
import sys
from contextlib import suppress

import psutil
import pytest

from dshrig.checks.browser.finder import find_browser
from dshrig.hosts.obtain import obtain
from dshrig.tools.toolchain import pnpm

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it sends POSIX signals")

HOST = "0.1.2-rc.1"
HOLDS = """
import { spawn } from 'node:child_process'
import { writeFileSync } from 'node:fs'
function hold() {
  spawn('sleep', ['600'], { detached: true, stdio: 'ignore' })
  writeFileSync('held', '')
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)
}
"""


def interrupt_twice(user, words, has_arrived, rearm=lambda: None, **variables):
    before = user.files()
    for number in (signal.SIGINT, signal.SIGKILL):
        rearm()
        run = user.start(*words, **variables)
        user.wait_for(has_arrived, run)
        family = psutil.Process(run.pid).children(recursive=True)
        run.send_signal(number)
        code, output = user.finish(run)
        if number == signal.SIGINT:
            assert (code, user.processes(), user.scratch()) == (130, [], []), output
            assert "dshrig: Interrupted." in output
        user.wait_for(lambda: not user.processes() and not any(map(is_alive, family)))  # noqa: B023
        assert user.files() == before


def is_alive(process):
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def test_in_a_download_and_in_unpacking(user, registry, hindered, runtime_script, cache):
    gate, arrived = user.folder / "open", user.folder / "arrived"
    waits = f"[ -e {shlex.quote(str(gate))} ] || {{ touch {shlex.quote(str(arrived))}; sleep 600; }}\nexec "
    registry.add_wheel("0.3.0", runtime_script("0.3.0").replace("exec ", waits, 1))
    fetch = ("hosts", "fetch", "pypi:0.3.0")
    hindered.stall = True
    interrupt_twice(user, fetch, lambda: hindered.reached, lambda: setattr(hindered, "reached", False))
    hindered.active = False
    interrupt_twice(user, fetch, arrived.exists, lambda: arrived.unlink(missing_ok=True))
    gate.touch()
    assert user.run(*fetch)[0] == 0
    assert (user.scratch(), list(cache.rglob("*.tmp"))) == ([], [])


@pytest.fixture
def usual_cache(user):
    """Asked for before `registry`, which would otherwise have to offer pnpm and the host."""
    assert pnpm("--version", cwd=user.folder).returncode == 0
    return str(obtain(HOST).root.parents[2])


@pytest.mark.real_host
def test_in_the_install(user, usual_cache, registry, hindered):
    # The address tells it from what an earlier test run left in pnpm's store.
    registry.add_npm("library", "1.0.0", description=f"{registry.url} {user.folder}")
    plugin = user.plugin("needy", "export function apply() {}", dependencies={"library": "1.0.0"})
    words = ("check", plugin, "--host", HOST)
    hindered.stall = True
    interrupt_twice(
        user,
        words,
        lambda: hindered.reached,
        lambda: setattr(hindered, "reached", False),
        DSHRIG_CACHE=usual_cache,
    )
    hindered.active = False
    code, output = user.run(*words, DSHRIG_CACHE=usual_cache)
    assert (code, user.scratch()) == (0, []), output


@pytest.mark.real_host
def test_in_the_control_and_then_four_runs_share_the_cache(user):
    cache = user.folder / "cache"
    plugin = user.plugin("healthy", "export function apply() {}")
    words = ("check", plugin, "--host", obtain(HOST).root)
    interrupt_twice(user, words, lambda: user.runs("--no-open"), DSHRIG_CACHE=str(cache))
    assert not list(cache.glob("derived/*/control-*/value.json"))

    four = [user.start(*words, DSHRIG_CACHE=str(cache)) for _ in range(4)]
    codes, outputs = zip(*map(user.finish, four), strict=True)
    assert codes == (0, 0, 0, 0), outputs
    controls = list(cache.glob("derived/*/control-*/value.json"))
    assert " ".join(outputs).count(f"Booting DSH {HOST} empty") == len(controls) > 0
    assert (user.processes(), user.scratch(), list(cache.rglob("*.tmp"))) == ([], [], [])


@pytest.mark.real_host
@pytest.mark.parametrize("apply", ["hold()", "ctx.on('agent/pre-step', hold)"], ids=["boot", "turn"])
def test_in_a_trial(user, apply):
    plugin = user.plugin("holds", f"{HOLDS}export function apply(ctx) {{ {apply} }}")
    words = ("check", plugin, "--host", HOST, "--timeout", 600, "--json", user.report)
    interrupt_twice(user, words, lambda: any(user.temp.glob("*/work/held")))
    assert not user.report.exists()
    assert_the_next_run_clears_up(user)


@pytest.mark.real_host
def test_in_the_browser(user):
    assert find_browser(), "a browser is needed"
    words = ("check", "sample:client-healthy", "--host", HOST)
    interrupt_twice(user, words, lambda: user.runs("--type=renderer"))
    assert_the_next_run_clears_up(user)


def assert_the_next_run_clears_up(user):
    assert user.scratch()
    assert user.run("check", "sample:healthy", "--host", user.temp)[0] == 2
    assert user.scratch() == []


def test_in_the_report(user, cache, go_offline):
    """Nobody reads the terminal's report, and it is longer than a pipe holds."""
    go_offline()
    profile = user.work / "profile"
    profile.mkdir()
    bundles = ", ".join(f'"plugin-{number}"' for number in range(1500))
    (profile / "package.json").write_text(f'{{"dsh": {{"profile": {{"bundles": [{bundles}]}}}}}}', "utf-8")
    words = ("check", "--profile", profile, "--host", "pypi:0.3.0", "--json", user.report)
    interrupt_twice(user, words, user.report.exists, lambda: user.report.unlink(missing_ok=True))
    assert len(user.results()) == 1500
