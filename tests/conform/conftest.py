import importlib
import inspect
import json
import os
import secrets
import subprocess
import sys
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import psutil
import pytest

from dshrig.replay.suite import SUITES
from dshrig_conformance.requirement import MARKER


class Outcome(NamedTuple):
    status: int
    output: str
    requirements: dict

    def having(self, result):
        return {name for name, one in self.requirements.items() if one["result"] == result}


@pytest.fixture(scope="session")
def conform(tmp_path_factory):
    """Runs `dshrig conform`. Any thread may call it."""
    folder = tmp_path_factory.mktemp("conform")

    def run(*arguments, suite="supervisor"):
        report = folder / f"{secrets.token_hex(8)}.json"
        command = [sys.executable, "-m", "dshrig", "conform", suite, *arguments, "--json", report]
        ended = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", timeout=900)
        listed = json.loads(report.read_bytes())["requirements"] if report.exists() else []
        return Outcome(ended.returncode, ended.stdout + ended.stderr, {one["id"]: one for one in listed})

    return run


@pytest.fixture(scope="session")
def checks_of(pytestconfig):
    """A suite's requirements by id, each as a function for each case, which takes the fixtures by name.

    To start pytest once for each faulty implementation would take longer than the checks do.
    """

    pytestconfig.addinivalue_line("markers", MARKER)

    def collect(suite):
        checks = {}
        for file in sorted((SUITES / suite).glob("test_*.py")):
            module = importlib.import_module(f"dshrig_conformance.{suite}.{file.stem}")
            for test in (test for name, test in vars(module).items() if name.startswith("test_")):
                for arguments, marks in cases_of(test):
                    [requirement] = [mark.kwargs["id"] for mark in marks if mark.name == MARKER]
                    checks.setdefault(requirement, []).append(partial(call, test, **arguments))
        return checks

    return collect


def cases_of(test):
    tables = [mark.args for mark in test.pytestmark if mark.name == "parametrize"]
    if not tables:
        return [({}, test.pytestmark)]
    [(name, values)] = tables
    cases = [value if hasattr(value, "marks") else pytest.param(value) for value in values]
    return [({name: case.values[0]}, [*test.pytestmark, *case.marks]) for case in cases]


def call(test, **offered):
    test(**{name: offered[name] for name in inspect.signature(test).parameters})


@pytest.fixture(scope="session")
def small():
    """The options that name one of the small supervisors."""

    def options(kind):
        reclaim = f'"{sys.executable}" -m dshrig_fakes.supervisors {kind} {{state_dir}}'
        return [f"--command={reclaim} {{grace_ms}}", f"--reclaim-command={reclaim}"]

    return options


@pytest.fixture
def leftovers(monkeypatch):
    """Lists the processes that this test started, however indirectly, and that still run."""
    marker = f"LEFT_{secrets.token_hex(8).upper()}"
    monkeypatch.setenv(marker, "1")

    def find():
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if process.pid != os.getpid() and marker in process.environ():
                    found.append(process.cmdline())
        return found

    return find
