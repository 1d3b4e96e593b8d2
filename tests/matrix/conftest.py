import subprocess
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from os import environ
from pathlib import Path

import pytest

from dshrig.matrix.job import Outcome
from dshrig.matrix.plan import Plan
from dshrig.process.tree import ProcessTree
from dshrig.reports.model import Finding, PluginResult


@dataclass
class Gateway:
    spec: str
    folder: Path
    process: subprocess.Popen


@pytest.fixture
def gateway(tmp_path_factory):
    """Starts a socket server on loopback, in a folder whose pytest settings would wreck any session."""
    with ExitStack() as servers:

        def start(conduct):
            folder = tmp_path_factory.mktemp("gateway")
            (folder / "pytest.ini").write_text("[pytest]\naddopts = --no-such-option\n")
            (folder / "conftest.py").write_text("raise SystemExit('read')\n")
            command = [sys.executable, Path(__file__).with_name("gateway_server.py"), conduct]
            environment = {**environ, "PYTEST_ADDOPTS": "--no-such-option"}
            tree = servers.enter_context(
                ProcessTree(command, cwd=folder, env=environment, stdout=subprocess.PIPE)
            )
            return Gateway(f"socket=127.0.0.1:{int(tree.process.stdout.readline())}", folder, tree.process)

        yield start


@dataclass
class World:
    """Stands in for the gate. By plugin, a letter a host.

    p passes, b is broken, l silently loses a tool, r is refused only, x is refused and broken, u is unknown.
    """

    conduct: dict
    gives: dict
    awaits: dict

    def __post_init__(self):
        self.hosts = [f"0.1.{index}" for index in range(len(next(iter(self.conduct.values()))))]
        self.jobs = []

    def cells(self, wanted=None, needs=None):
        outcomes = {}
        wanted = wanted or dict.fromkeys(self.conduct, self.hosts)
        while True:
            plan = Plan(dict.fromkeys(self.conduct, ()) | (needs or {}), self.hosts, outcomes.get)
            cells = [one.cell for plugin, hosts in wanted.items() for one in plan.row(plugin, hosts)]
            if not plan.missing:
                return cells
            self.jobs += plan.missing
            for job in plan.missing:
                outcomes[job] = Outcome(results={name: self.result(name, job) for name in job.plugins})

    def result(self, name, job):
        letter = self.conduct[name][self.hosts.index(job.target)]
        errors = {"apply-failed": "It throws."} if letter in "bx" else {}
        service = self.awaits.get(name)
        givers = [other for other in job.plugins if service and self.gives.get(other) == service]
        if service and not any(self.result(other, job).contributions for other in givers):
            errors["pending-inject"] = f'It waits for ever for the service "{service}".'
            # With a baseline, the gate itself knows who owes the service.
            letter = "u" if givers and job.baseline else letter
        runs = not errors
        if letter == "l" and job.baseline:
            errors["lost-contribution"] = "A tool is gone."
        if letter in "rx":
            errors["version-gate"] = "It is refused."
        return PluginResult(
            name=name,
            version="1.0.0",
            verdict="unknown" if letter == "u" else "broken" if errors else "pass",
            works_if_admitted=len(errors) == 1 if letter in "rx" else None,
            findings=[
                Finding(rule=rule, severity="error", message=text, advice="") for rule, text in errors.items()
            ],
            contributions={"service": [self.gives[name]]} if runs and name in self.gives else {},
        )


@pytest.fixture(scope="session")
def world():
    return lambda gives=None, awaits=None, **conduct: World(conduct, gives or {}, awaits or {})
