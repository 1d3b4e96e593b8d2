"""A cut download, a damaged cache and a full disk are never a plugin's fault."""

import os
import shutil
import subprocess
import sys

import pytest

from dshrig.gate import asking, runner
from dshrig.gate import run as gate
from dshrig.gate.request import Request
from dshrig.hosts.obtain import obtain
from dshrig.storage import integrity
from dshrig.trial.control import Control
from dshrig.trial.observation import Fault, Observation, Row

HOST = "0.1.2-rc.1"


def test_a_cut_download_is_the_plugins_reason_and_the_next_one_works(
    user, registry, hindered, runtime_script
):
    registry.add_wheel("0.3.0", runtime_script("0.3.0"))
    assert user.run("check", "sample:healthy", "--host", "pypi:0.3.0", "--json", user.report)[0] == 3
    (result,) = user.results().values()
    assert result["verdict"] == "unknown"
    assert "DSH 0.3.0 could not be downloaded from PyPI: " in result["reason"]
    assert user.scratch() == []
    hindered.active = False
    assert obtain("pypi:0.3.0").version == "0.3.0"


def overwrite(file):
    """With the size and the time that it had."""
    before = file.stat()
    file.write_bytes(b"\0" * before.st_size)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns + (sys.platform == "win32") * 10**9))


@pytest.fixture
def recorded(tmp_path):
    folder = tmp_path / "recorded"
    (folder / "lib").mkdir(parents=True)
    (folder / "lib/a.js").write_bytes(b"export {}")
    integrity.record_checksums(folder)
    return folder


@pytest.mark.parametrize("harm", [os.unlink, overwrite, lambda file: file.write_bytes(b"")])
def test_damage_is_named(recorded, harm):
    # Read once from a copy, so that the harm cannot fall in the same tick of the clock as the record.
    copy = shutil.copytree(recorded, recorded.with_name("copy"))
    while (copy / "lib/a.js").stat().st_ctime_ns == (recorded / "lib/a.js").stat().st_ctime_ns:
        (copy / "lib/a.js").touch()
    harm(recorded / "lib/a.js")
    assert integrity.damaged_file(recorded) == "lib/a.js"


def test_a_copied_cache_with_an_added_file_is_sound_and_is_read_once(recorded, monkeypatch):
    copy = shutil.copytree(recorded, recorded.with_name("copy"), copy_function=shutil.copy)
    (copy / ".DS_Store").touch()
    assert integrity.damaged_file(copy) is None
    monkeypatch.delattr(integrity, "_checksum")
    assert integrity.damaged_file(copy) is None


def test_a_host_damaged_during_a_run_convicts_nobody_and_is_fetched_again(
    registry, runtime_script, monkeypatch
):
    registry.add_wheel("0.3.0", runtime_script("0.3.0"))
    helper = obtain("pypi:0.3.0").entry.parents[1] / "helper"
    content = helper.read_bytes()

    def fail_on_a_damaged_host(setup):
        overwrite(helper)
        fault = Fault(name="Error", message="boom")
        rows = [
            Row(rows=(row.id,), module=row.module, state="failed", stage="apply", fault=fault)
            for row in setup.plugins[0].rows
        ]
        return Observation(ending="ready", rows=tuple(rows))

    control = Control(Observation(ending="ready"))
    for module, name in ((gate, "control_of"), (asking, "control_of"), (asking, "staged_control")):
        monkeypatch.setattr(module, name, lambda *_: control)
    monkeypatch.setattr(runner, "run_trial", fail_on_a_damaged_host)
    (result,) = gate.run_gate(
        Request(plugins=("sample:healthy",), baseline=None, target="pypi:0.3.0")
    ).plugins
    assert result.verdict == "unknown"
    assert "dsh/helper changed during the run" in result.reason

    steps = []
    obtain("pypi:0.3.0", steps.append)
    assert "is damaged" in steps[0]
    assert helper.read_bytes() == content


@pytest.fixture
def small_disk():
    """A command prefix that puts a file system of this size on a folder, for that command alone."""
    enter = ["unshare", "--user", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*enter, "true"]).returncode:
        pytest.skip("a small file system needs user namespaces")
    script = 'mount -t tmpfs -o "size=$1" tmpfs "$2" && shift 2 && exec "$@"'
    return lambda folder, size: [*enter, "sh", "-c", script, "sh", size, str(folder)]


def test_a_full_cache_is_named(user, registry, runtime_script, cache, small_disk):
    registry.add_wheel("0.3.0", runtime_script("0.3.0") + "#" * 2**20)
    cache.mkdir()
    code, output = user.run("hosts", "fetch", "pypi:0.3.0", prefix=small_disk(cache, "256k"))
    assert (code, user.scratch()) == (3, [])
    assert "The disk is full" in output


@pytest.mark.real_host
@pytest.mark.parametrize("when", ["copying", "running"])
def test_a_full_temp_folder_is_not_the_plugins_fault(user, small_disk, when):
    obtain(HOST)
    plugin = user.plugin(
        "writes",
        """import { rmSync, writeFileSync } from 'node:fs'
        export function apply() {
          try { writeFileSync('index', Buffer.alloc(2 ** 24)) } finally { rmSync('index') }
        }""",
    )
    if when == "copying":
        (plugin / "data").write_bytes(bytes(6 * 2**20))
    code, output = user.run("check", plugin, "--host", HOST, prefix=small_disk(user.temp, "10m"))
    assert (code, user.processes()) == (3, []), output
    assert "The disk is full" in output
