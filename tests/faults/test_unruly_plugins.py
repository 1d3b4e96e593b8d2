"""Plugins that misuse the machine get a true verdict, and cost their neighbours nothing."""

import subprocess
import sys

import pytest
from dshrig.process.memory import wait_within

from dshrig import toolchain
from dshrig.errors import InputError
from dshrig.process.jail import Jail, usable_protections
from dshrig.process.tree import ProcessTree, run
from dshrig.trial.limits import MEGABYTE, MEMORY_VARIABLE, memory_limit_mb

HOST = "0.1.2-rc.1"
# Each stops at a size that the machine can bear, should the limit fail.
HEAP = "globalThis.kept = Array.from({ length: 50 }, () => new Array(2 ** 20).fill(0.5))"
BUFFERS = "globalThis.kept = Array.from({ length: 50 }, () => Buffer.alloc(2 ** 23, 1))"
STAY = "; setTimeout(() => {}, 60_000)"
CHILD = f"require('child_process').spawn(process.execPath, ['-e', {BUFFERS + STAY!r}], {{ detached: true }})"


@pytest.mark.parametrize(
    ("code", "exceeded"),
    [
        (HEAP + STAY, "memory"),
        (BUFFERS + STAY, "memory"),
        (CHILD, "memory"),
        ("setTimeout(() => {}, 200)", None),
    ],
    ids=["heap", "buffers", "child", "modest"],
)
def test_memory_is_bounded(tmp_path, code, exceeded):
    node = toolchain.node()
    jail = Jail(writable=(tmp_path,), readable=(node.parent,))
    with ProcessTree([node, "-e", code], cwd=tmp_path, env={}, jail=jail) as tree:
        assert wait_within(tree.process, 120, 150 * MEGABYTE) == exceeded


def test_time_is_bounded():
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as process:
        assert wait_within(process, 0.1, 150 * MEGABYTE) == "time"
        process.kill()


def test_a_hidden_folder_cannot_take_the_machines_memory(tmp_path):
    if "files" not in usable_protections():
        pytest.skip("folders cannot be hidden here")
    jail = Jail(writable=(tmp_path,), readable=())
    command = ["/bin/sh", "-c", "stat -f -c '%b %S' /tmp /dev/shm"]
    lines = run(command, cwd=tmp_path, env={}, timeout=60, jail=jail).stdout.splitlines()
    assert [int(count) * int(size) for count, size in map(str.split, lines)] == [256 * MEGABYTE] * 2


@pytest.mark.parametrize("text", ["0", "2g", "-1"])
def test_a_bad_memory_limit_is_refused(monkeypatch, text):
    monkeypatch.setenv(MEMORY_VARIABLE, text)
    with pytest.raises(InputError, match=MEMORY_VARIABLE):
        memory_limit_mb()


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
