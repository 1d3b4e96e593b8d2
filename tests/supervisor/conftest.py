import subprocess
import sys
import textwrap
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

# `spawn` starts an idle descendant, and `ready` tells the test which processes there are.
PRELUDE = """
import os, subprocess, sys, time
IDLE = [sys.executable, "-I", "-S", "-c", "import time; time.sleep(60)"]
BARE = {name: value for name, value in os.environ.items() if name == "SYSTEMROOT"}
def spawn(**options):
    return subprocess.Popen(IDLE, stdin=subprocess.DEVNULL, **options).pid
def orphan(**options):
    code = f"import subprocess as s; print(s.Popen({IDLE}, stdout=s.DEVNULL, **{options}).pid)"
    return int(subprocess.check_output([*IDLE[:-1], code], stdin=subprocess.DEVNULL))
def family():
    return spawn(), spawn(start_new_session=True), orphan(start_new_session=True, env=BARE)
def ready(*pids):
    print(os.getpid(), *pids, flush=True)
"""


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        if sys.platform == "win32":
            return process.is_running() and psutil.pid_exists(process.pid)
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Rig:
    """Starts supervisors and bystanders, and ends whatever a failing test leaves."""

    def __init__(self, state):
        self.state = state
        self.started = []
        self.members = []

    def python(self, code):
        interpreter = str(Path(sys._base_executable).resolve())
        return [interpreter, "-I", "-S", "-c", PRELUDE + textwrap.dedent(code)]

    def argv(self, command, grace=100):
        supervisor = [sys.executable, "-m", "dshrig.reference.wolfram.supervisor"]
        return [*supervisor, "--grace-ms", str(grace), "--state-dir", str(self.state), "--", *command]

    def popen(self, argv, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.started.append(subprocess.Popen(argv, **pipes | options))
        return self.started[-1]

    def start(self, code, grace=100, **options):
        return self.popen(self.argv(self.python(code), grace), **options)

    def tree(self, supervisor):
        """Wait for the child's `ready`."""
        members = [psutil.Process(int(pid)) for pid in supervisor.stdout.readline().split()]
        assert members, supervisor.stderr.read()
        self.members += members
        return members

    def survivors(self):
        return [member for member in self.members if is_alive(member)]

    def records(self):
        return sorted(self.state.glob("*"))


@pytest.fixture
def rig(tmp_path):
    rig = Rig(tmp_path / "state")
    yield rig
    for process in (*rig.started, *rig.survivors()):
        with suppress(psutil.Error):
            process.kill()
    for process in rig.started:
        with suppress(OSError), process:
            pass


@pytest.fixture
def posix_only():
    if sys.platform == "win32":
        pytest.skip("needs POSIX")


@pytest.fixture
def linux_only():
    if sys.platform != "linux":
        pytest.skip("needs Linux")


@pytest.fixture
def windows_only():
    if sys.platform != "win32":
        pytest.skip("needs Windows")
