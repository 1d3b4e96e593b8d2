"""The parts of the shim that depend on the system, as far as any one system can try them."""

import errno
import os
import subprocess
import sys
import threading
from contextlib import closing

import psutil
import pytest

from dshrig.seams.subprocess import StdinData
from dshrig_conformance.host.subprocess_stage import DEADLINE_SECONDS, Stage, eventually, outcome, posix_only
from dshrig_fakes.subprocess_shim import environment
from dshrig_fakes.subprocess_shim.launch import windows_program
from dshrig_fakes.subprocess_shim.service import SubprocessShim
from dshrig_fakes.subprocess_shim.tree import WindowsTree


@pytest.fixture
def stage(tmp_path):
    with closing(Stage(SubprocessShim(), tmp_path)) as stage:
        yield stage
    stage.service.dispose()


@posix_only
def test_windows_runs_taskkill_at_once_and_only_while_the_root_lives(stage, monkeypatch):
    stub, calls = stage.folder / "taskkill", stage.folder / "calls"
    stub.write_text(f'#!/bin/sh\necho "$@" >> "{calls}"\n', "utf-8")
    stub.chmod(0o755)
    monkeypatch.setenv("PATH", str(stage.folder))
    with subprocess.Popen(stage.command("stay('root')")) as root:
        tree = WindowsTree(root, DEADLINE_SECONDS)
        tree.terminate()
        tree.terminate()
        stage.dismiss("root")
        tree.gone().result(DEADLINE_SECONDS)
        tree.kill()
    assert calls.read_text("utf-8") == f"/PID {root.pid} /T /F\n"


def test_windows_names_ignore_case(monkeypatch):
    monkeypatch.setattr(environment, "IS_WINDOWS", True)
    merged = environment.overlaid({"PATH": "old", "GONE": "old"}, {"Path": "new", "gone": None})
    assert merged == {"Path": "new"}


def test_windows_resolves_in_the_order_of_pathext(tmp_path, monkeypatch):
    monkeypatch.setattr(environment, "IS_WINDOWS", True)
    for name in ("tool", "tool.EXE", "tool.CMD"):
        (tmp_path / name).touch(0o755)
    path = {"Path": str(tmp_path)}
    assert environment.find_executable("tool", path) == str(tmp_path / "tool.EXE")
    assert environment.find_executable("tool", path | {"PathExt": ".CMD;.EXE"}) == str(tmp_path / "tool.CMD")


def test_windows_spawns_from_the_path_of_the_child_and_no_batch_file(tmp_path):
    (tmp_path / "bin").mkdir()
    for name in ("tool.exe", "batch.cmd"):
        (tmp_path / "bin" / name).touch()
    assert windows_program("tool", str(tmp_path), "absent;bin") == str(tmp_path / "bin" / "tool.exe")
    for program, code in (("batch", errno.ENOENT), ("batch.cmd", errno.EINVAL)):
        with pytest.raises(OSError, match=program) as thrown:
            windows_program(program, str(tmp_path), "bin")
        assert thrown.value.errno == code


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells zombies apart")
def test_a_group_of_zombies_is_gone(stage):
    # The keeper leaves the group and never reaps the child that it left there.
    keeper = "os.fork() or os._exit(0); os.setsid(); stay('keeper')"
    handle = stage.spawn(stage.descendant(keeper), grace_ms=20)
    assert handle.wait_for_exit().result(DEADLINE_SECONDS)
    (zombie,) = psutil.Process(stage.pid("keeper")).children()
    assert os.getpgid(zombie.pid) == handle.tree.root.pid


@posix_only
def test_finished_and_failed_runs_leave_no_thread_or_descriptor(stage):
    threads, descriptors = set(threading.enumerate()), psutil.Process().num_fds()
    for stdin in ("ignore", "pipe", StdinData("x" * 2**20)):
        outcome(stage.spawn(stdin=stdin, stdout="pipe"))
        assert stage.spawn(argv=["dshrig-absent"], stdin=stdin).done.exception()
    eventually(lambda: set(threading.enumerate()) <= threads, "the threads end")
    assert psutil.Process().num_fds() <= descriptors
