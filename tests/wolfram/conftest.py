import os
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import PurePosixPath, PureWindowsPath

import psutil
import pytest

from dshrig.reference.wolfram.machine import Machine, NoAnswer
from dshrig_fakes.kernel.launch import install_kernel, kernel_events


class ImaginedMachine(Machine):
    """`answers` maps a program's name to what it prints, and `links` a path to its target."""

    def __init__(self, platform, programs=(), *, env=None, registry=(), answers=None, links=None):
        self.is_wsl = platform == "wsl"
        self.platform = "linux" if self.is_wsl else platform
        self.environ = env or {}
        self.path = PureWindowsPath if platform == "win32" else PurePosixPath
        self.programs = set(map(self.path, programs))
        self.registry, self.answers, self.links = registry, answers or {}, links or {}
        self.asked = []

    def target(self, path):
        return self.path(self.links.get(str(path), path))

    def is_program(self, path):
        return path in self.programs

    def children(self, folder):
        return list({above for path in self.programs for above in path.parents if above.parent == folder})

    def registered(self):
        return iter(self.registry)

    def ask(self, argv, seconds):
        self.asked.append(argv)
        if (name := self.path(argv[0]).stem) not in self.answers:
            raise NoAnswer(f"no answer in {seconds} s")
        return self.answers[name]


class FakeKernel:
    def __init__(self, folder, behaviours):
        self.folder = folder
        self.path = install_kernel(folder, *behaviours)
        self.state_dir = folder / "state"
        self.settings = {"command": str(self.path), "stateDir": str(self.state_dir), "graceMs": 200}
        self.options = ["--command", self.path, "--state-dir", self.state_dir, "--grace-ms", "200"]

    def starts(self, role=None):
        events = kernel_events(self.folder)
        return [one for one in events if one["event"] == "start" and role in (None, one["role"])]

    def calls(self):
        messages = [one["message"] for one in kernel_events(self.folder) if one["event"] == "request"]
        return [one["params"]["name"] for one in messages if one.get("method") == "tools/call"]

    def running(self):
        """By role. Each names this folder in its command line, which a reused pid would not."""
        found = []
        for start in self.starts():
            with suppress(psutil.NoSuchProcess):
                process = psutil.Process(start["pid"])
                if any(self.folder.parent.name in word for word in process.cmdline()):
                    found.append((start["role"], process))
        return found


@pytest.fixture(autouse=True)
def no_chosen_kernel(monkeypatch):
    for name in ("DSH_WOLFRAM_COMMAND", "WOLFRAM_INSTALLATION_DIRECTORY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def imagine():
    return ImaginedMachine


@pytest.fixture(scope="session")
def kernel_maker(tmp_path_factory):
    @contextmanager
    def maker():
        folder, kernels = tmp_path_factory.mktemp("kernels"), []

        def make(*behaviours):
            kernels.append(FakeKernel(folder / f"内核 O'Neil #{len(kernels)}", behaviours))
            return kernels[-1]

        try:
            yield make
        finally:
            for _, process in (one for kernel in kernels for one in kernel.running()):
                with suppress(psutil.NoSuchProcess):
                    process.kill()

    return maker


@pytest.fixture
def make_kernel(kernel_maker):
    with kernel_maker() as make:
        yield make


@pytest.fixture(scope="session")
def wolfram_command():
    def run(*words, **variables):
        return subprocess.run(
            [sys.executable, "-m", "dshrig", "wolfram", *map(str, words)],
            env=os.environ | {"PYTHONIOENCODING": "utf-8"} | variables,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )

    return run
