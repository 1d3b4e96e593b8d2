"""Small Python children for the subprocess requirements.

A test and its children take turns through files, so that only the requirements about output depend on output.
"""

import dataclasses
import sys
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil
import pytest

from dshrig.seams.subprocess import Collect, Collected, Outcome, ProcessHandle, Read, SpawnSpec, Subprocess
from dshrig_conformance.waiting import within

SPAWN = "packages/subprocess/subprocess-local/src/spawn.ts"
SERVICE = "packages/subprocess/subprocess-local/src/index.ts"
SCRUB = "packages/subprocess/subprocess/src/index.ts"

PYTHON = (sys.executable, "-I", "-S")
DEADLINE_SECONDS = 20.0
SHORT_GRACE_MS = 150
# Longer than any deadline, so that whatever happens in time was not the grace running out.
LONG_GRACE_MS = 25_000

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals, groups or file modes")

PRELUDE = """\
import os, sys, time
END = time.monotonic() + 40
def path(name):
    return os.path.join({folder!a}, name)
def say(name, value=""):
    with open(path(name + ".part"), "w", encoding="utf-8") as file:
        file.write(str(value))
    os.replace(path(name + ".part"), path(name))
def hear(name):
    while not os.path.exists(path(name)):
        if time.monotonic() > END or os.path.exists(path("curtain")):
            os._exit(99)
        time.sleep(0.002)
def write(data, stream=sys.stdout):
    stream.buffer.write(data)
    stream.buffer.flush()
def on_term(handler=None):
    import signal
    signal.signal(signal.SIGTERM, (lambda *_: handler()) if handler else signal.SIG_IGN)
def stay(name):
    say(name, os.getpid())
    hear(name + "-ping")
    say(name + "-pong")
    hear(name + "-leave")
"""


def eventually(is_so: Callable[[], object], what: str) -> None:
    assert within(DEADLINE_SECONDS, is_so, pause=0.002), f"gave up waiting until {what}"


def is_running(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() not in (psutil.STATUS_ZOMBIE, psutil.STATUS_DEAD)
    except psutil.NoSuchProcess:
        return False


def outcome(handle: ProcessHandle) -> Outcome:
    return handle.done.result(DEADLINE_SECONDS)


def stdout(handle: ProcessHandle) -> Collected:
    assert handle.collected_stdout is not None
    return handle.collected_stdout


def summary(read: Read) -> tuple[str, int, bool]:
    return read.text, read.next_offset, read.lossy


class Stage:
    def __init__(self, service: Subprocess, folder: Path) -> None:
        self.service = service
        self.folder = folder

    def command(self, program: str) -> list[str]:
        return [*PYTHON, "-c", PRELUDE.format(folder=str(self.folder)) + textwrap.dedent(program)]

    def descendant(self, program: str, options: str = "") -> str:
        """A line with which a child starts a child of its own, on the same streams."""
        return (
            f"import subprocess; subprocess.Popen({self.command(program)!a}, stdout=1, stderr=2, {options})\n"
        )

    def spawn(self, program: str = "", **changes: Any) -> ProcessHandle:
        spec = SpawnSpec(
            argv=self.command(program),
            cwd=str(self.folder),
            grace_ms=LONG_GRACE_MS,
            stdin="ignore",
            stdout=Collect(65536),
            stderr=Collect(65536),
        )
        return self.service.spawn(dataclasses.replace(spec, **changes))

    def output(self, data: bytes, limits: Collect) -> Collected:
        """What is collected from a child that writes `data` and ends."""
        handle = self.spawn(f"write({data!r})", stdout=limits)
        outcome(handle)
        return stdout(handle)

    def say(self, name: str) -> None:
        (self.folder / name).touch()

    def has_said(self, name: str) -> bool:
        return (self.folder / name).exists()

    def hear(self, name: str) -> str:
        eventually(lambda: self.has_said(name), f"a child says {name}")
        return (self.folder / name).read_text("utf-8")

    def pid(self, name: str) -> int:
        """Of the process that has reached `stay(name)`."""
        return int(self.hear(name))

    def answers(self, name: str) -> bool:
        """Whether that process still does work. One that was sent a deadly signal cannot."""
        pid = self.pid(name)
        self.say(f"{name}-ping")
        eventually(lambda: self.has_said(f"{name}-pong") or not is_running(pid), f"{name} answers or ends")
        return self.has_said(f"{name}-pong")

    def dismiss(self, name: str) -> None:
        self.say(f"{name}-ping")
        self.say(f"{name}-leave")

    def close(self) -> None:
        """Children leave by themselves, so that a host that cannot end them leaks nothing."""
        self.say("curtain")
