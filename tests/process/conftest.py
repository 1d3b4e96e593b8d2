import os
import subprocess
import sys
import textwrap
from pathlib import Path

import psutil
import pytest

from dshrig.process import jail as jails


@pytest.fixture
def python():
    """The argv of a Python program. It needs no packages, so the base interpreter is enough."""
    interpreter = os.path.realpath(sys._base_executable)
    return lambda code, *args: [interpreter, "-I", "-S", "-c", textwrap.dedent(code), *map(str, args)]


@pytest.fixture
def work(tmp_path):
    (tmp_path / "work").mkdir()
    return tmp_path / "work"


@pytest.fixture
def where(work):
    return {
        "cwd": work,
        "env": {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ},
    }


def _jail_of(tier, work, monkeypatch):
    if sys.platform != "linux" or not jails._works(tier):
        is_needed = sys.platform == "linux" and os.environ.get("CI") == "true"
        (pytest.fail if is_needed else pytest.skip)(f"this kernel has no {tier}")
    monkeypatch.setattr(jails, "_probe", lambda: tier)
    return jails.Jail(writable=(work,), readable=(Path(sys.base_prefix),))


@pytest.fixture
def namespace_jail(work, monkeypatch):
    return _jail_of("namespaces", work, monkeypatch)


@pytest.fixture(params=["namespaces", "landlock"])
def full_jail(request, work, monkeypatch):
    return _jail_of(request.param, work, monkeypatch)


@pytest.fixture(params=["namespaces", "landlock", "free"])
def jail(request, work, monkeypatch):
    return None if request.param == "free" else _jail_of(request.param, work, monkeypatch)


@pytest.fixture
def family(python):
    """A program that prints a line once it has a child, a child in a new session, and an orphan."""
    return python(
        """
        import os, subprocess, sys, time
        idle = [sys.executable, "-I", "-S", "-c", "import time; time.sleep(120)"]
        subprocess.Popen(idle)
        bare = {name: value for name, value in os.environ.items() if name == "SYSTEMROOT"}
        subprocess.Popen(idle, start_new_session=True, env=bare)
        subprocess.run([*idle[:-1], f"import subprocess; subprocess.Popen({idle}, start_new_session=True)"])
        print("ready", flush=True)
        time.sleep(120)
        """
    )


@pytest.fixture
def running_in():
    """The live processes that work in a folder: an oracle that shares nothing with how trees are tracked."""

    def find(folder):
        return [
            process
            for process in psutil.process_iter(["cwd"])
            if process.info["cwd"] and Path(process.info["cwd"]).is_relative_to(folder)
        ]

    return find


@pytest.fixture
def driver():
    """Start a Python program that can import dshrig, with pipes to talk to it."""
    started = []

    def start(code, *args, prefix=(), env=None):
        argv = [*prefix, sys.executable, "-c", textwrap.dedent(code), *map(str, args)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        started.append(subprocess.Popen(argv, env=os.environ | (env or {}), encoding="utf-8", **pipes))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()
