"""Plugins that misuse the machine get a true verdict, and cost their neighbours nothing."""

import sys
from pathlib import Path

import pytest

from dshrig.base.errors import InputError
from dshrig.process.bounds import MEGABYTE, Bounds, bounds_for
from dshrig.process.jail import Jail, kernel_tier
from dshrig.process.tree import ProcessTree, run
from dshrig.tools import toolchain

MEMORY_VARIABLE = "DSHRIG_TRIAL_MEMORY_MB"
HOST = "0.1.2-rc.1"
# Each stops at a size that the machine can bear, should the limit fail.
HEAP = "globalThis.kept = Array.from({ length: 50 }, () => new Array(2 ** 20).fill(0.5))"
BUFFERS = "globalThis.kept = Array.from({ length: 50 }, () => Buffer.alloc(2 ** 23, 1))"
STAY = "; setTimeout(() => {}, 60_000)"
CHILD = f"require('child_process').spawn(process.execPath, ['-e', {BUFFERS + STAY!r}], {{ detached: true }})"
FORKS = "for (let n = 0; n < 12; n++) require('child_process').spawn('sort', { detached: true })"
FILES = "for (let n = 0; n < {}; n++) require('fs').writeFileSync(`f${{n}}`, Buffer.alloc(2 ** 24, 1))"


@pytest.mark.parametrize(
    ("code", "exceeded"),
    [
        (HEAP + STAY, "memory"),
        (BUFFERS + STAY, "memory"),
        (CHILD, "memory"),
        (FORKS + STAY, "processes"),
        (FILES.format(8), "disk"),
        (FILES.format(1) + "; setTimeout(() => {}, 200)", None),
    ],
    ids=["heap", "buffers", "child", "forks", "files", "modest"],
)
def test_a_tree_is_bounded(tmp_path, code, exceeded):
    node = toolchain.node()
    jail = Jail(writable=(tmp_path,), readable=(node.parent,))
    bounds = Bounds(memory_bytes=200 * MEGABYTE, processes=10, disk_bytes=32 * MEGABYTE, folder=tmp_path)
    with ProcessTree([node, "-e", code], cwd=tmp_path, env={}, jail=jail, bounds=bounds) as tree:
        tree.wait(120)
    assert tree.exceeded == exceeded


def test_time_is_bounded(tmp_path):
    with ProcessTree([sys.executable, "-c", "import time; time.sleep(60)"], cwd=tmp_path, env={}) as tree:
        tree.wait(0.1)
    assert tree.exceeded == "time"


def test_a_hidden_folder_cannot_take_the_machines_memory(tmp_path):
    if kernel_tier() != "namespaces":
        pytest.skip("folders cannot be hidden here")
    jail = Jail(writable=(tmp_path,), readable=())
    command = ["/bin/sh", "-c", "stat -f -c '%b %S' /tmp /dev/shm"]
    lines = run(command, cwd=tmp_path, env={}, timeout=60, jail=jail).stdout.splitlines()
    assert [int(count) * int(size) for count, size in map(str.split, lines)] == [256 * MEGABYTE] * 2


@pytest.mark.parametrize("text", ["0", "2g", "-1"])
def test_a_bad_memory_limit_is_refused(monkeypatch, text):
    monkeypatch.setenv(MEMORY_VARIABLE, text)
    with pytest.raises(InputError, match=MEMORY_VARIABLE):
        bounds_for(Path())


def check(user, plugins, **variables):
    folders = [user.plugin(name, code) for name, code in plugins.items()]
    before = user.files()
    code, output = user.run("check", *folders, "--host", HOST, "--json", user.report, **variables)
    assert (code, user.processes(), user.scratch()) == (1, [], []), output
    assert user.files() == before
    return user.results()


@pytest.mark.real_host
def test_a_plugin_that_exhausts_memory_is_broken(user):
    hoards = """export function apply() {
      globalThis.kept = Array.from({ length: 100 }, () => Buffer.alloc(2 ** 23, 1))
    }"""
    result = check(user, {"hoards": hoards}, **{MEMORY_VARIABLE: "500"})["hoards"]
    assert result["verdict"] == "broken"
    assert "over 500 MB of memory" in result["findings"][0]["message"]


@pytest.mark.real_host
@pytest.mark.skipif(sys.platform != "linux", reason="ulimit -v is enforced only on Linux")
def test_a_limit_of_the_users_is_no_fault_of_a_plugin(user):
    """WebAssembly, which `fetch` uses too, reserves gigabytes of addresses and touches none."""
    code = "export function apply() { globalThis.kept = new ArrayBuffer(2 ** 32) }"
    words = ("check", user.plugin("reserves", code), "--host", HOST, "--json", user.report)
    assert user.run(*words)[0] == 0
    status, output = user.run(*words, prefix=("sh", "-c", 'ulimit -v 4000000 && exec "$@"', "sh"))
    assert (status, user.results()["reserves"]["verdict"]) == (3, "unknown"), output
    assert "ulimit -v" in output


@pytest.mark.real_host
def test_a_swallowed_crash_is_found_among_floods_and_forks(user):
    plugins = {
        "swallows": """export function apply() {
          for (const event of ['uncaughtException', 'unhandledRejection']) {
            process.removeAllListeners(event)
            process.on(event, () => {})
          }
        }""",
        "crashes": "export function apply() { setTimeout(() => { throw new Error('late') }, 50) }",
        "floods": """export function apply() {
          for (let n = 0; n < 64; n++) process.stderr.write('x'.repeat(2 ** 20))
        }""",
        "forks": """import { spawn } from 'node:child_process'
        export function apply() {
          for (let n = 0; n < 20; n++) {
            spawn(process.platform === 'win32' ? 'cmd' : 'cat', { detached: true }).unref()
          }
          if (process.platform !== 'win32') spawn('sleep', ['600'], { detached: true, stdio: 'ignore' })
        }""",
    }
    results = check(user, plugins)
    verdicts = {name: result["verdict"] for name, result in results.items()}
    assert verdicts == dict.fromkeys(plugins, "pass") | {"crashes": "broken"}
    assert results["crashes"]["findings"][0]["rule"] == "crash"
    assert user.report.stat().st_size < MEGABYTE
