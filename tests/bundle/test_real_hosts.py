"""Both bundles, installed in a profile. `conform wsl` covers what the design asks of the WSL tools."""

import json
import os
import subprocess
import sys
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from dshrig.base.progress import silent
from dshrig.bridge import running_host
from dshrig.bridge.provider import RealProvider
from dshrig.bridge.running_host import Profile
from dshrig.bundle.write import write_bundle
from dshrig.hosts.obtain import obtain
from dshrig.plugins.install import install
from dshrig.plugins.sources import locate
from dshrig.process.tree import ProcessTree
from dshrig.seams.basics import AbortSignal
from dshrig_conformance.waiting import within
from dshrig_conformance.wsl.stage import DESTRUCTIVE, NOTHING_RUNS, Stage, install_machine
from dshrig_fakes.kernel.launch import install_kernel

pytestmark = [
    pytest.mark.real_host,
    pytest.mark.skipif(sys.platform == "win32", reason="the fake wsl.exe needs a POSIX system"),
    pytest.mark.filterwarnings("ignore:DSH .* ended:RuntimeWarning"),
]

HOSTS = ["npm:0.1.0-rc.8", "0.2.1-rc.2"]
DEADLINE = 60
EVALUATOR = "mcp__wolfram__WolframLanguageEvaluator"
# Rows that cannot work, each with what it must say. They share the boot, which they must not stop.
HOPELESS = [
    ("wsl", {"python": "/no/python"}, "ENOENT). Install dshrig with pip"),
    ("wsl", {"python": "python3"}, "is not the full path of a Python"),
    ("wsl", "text", "must be a mapping"),
    ("wolfram", {"command": "/no/kernel"}, "/no/kernel, which is not an executable file"),
    ("wolfram", {"graceMs": 2000}, "2000"),
]
SCENARIOS = f"""
[[scenario]]
turn = "Use them all."
calls = [
  {{ tool = "wsl", arguments = {{ command = "echo $((6*7))", description = "Multiply" }}, contains = "42" }},
  {{ tool = "wsl-path", arguments = {{ path = 'C:\\Users' }}, contains = "/mnt/c/Users" }},
  {{ tool = "wsl-env", contains = "Debian" }},
]

[[scenario]]
turn = "Add."
calls = [{{ tool = "{EVALUATOR}", arguments = {{ code = "1+1" }}, contains = "Out[1]= 2" }}]
"""


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    """The bundles, and a folder for PATH with dshrig, a launcher and a kernel that leaves only by force."""
    folder = tmp_path_factory.mktemp("机器 O'Neil")
    programs = folder / "programs"
    install_machine(programs)
    install_kernel(programs, "ignores-eof", "ignores-sigterm", "grandchildren", "escapees", "lifetime=300")
    script = f"import sys; sys.path[:] = {sys.path!a}\nfrom dshrig.bundle.main import main; main()\n"
    (programs / "dshrig-bundle").write_text(f"#!{sys.executable}\n{script}", "utf-8")
    (programs / "dshrig-bundle").chmod(0o755)
    for name in ("wsl", "wolfram"):
        write_bundle(name, folder / name)
    sources = [locate(str(folder / name)) for name in ("wsl", "wolfram")]
    path = os.pathsep.join([str(programs), os.environ["PATH"]])
    return SimpleNamespace(
        folder=folder, programs=programs, path=path, plugins=install(sources, folder, (), silent)
    )


class Unswept(ProcessTree):
    """Its sweep would hide a bundle that left processes, so it waits for the end of the test."""

    def end(self):
        pass


@pytest.fixture(scope="module", params=HOSTS)
def provider(request, machine):
    rows = [
        {"id": f"hopeless-{number}", "name": f"dshrig-{name}", "config": config}
        for number, (name, config, _) in enumerate(HOPELESS)
    ]
    patch = [{"insert": rows}, {"id": "dshrig-wolfram", "config": {"graceMs": 100, "deny": ["TestReport"]}}]
    wsl, wolfram = machine.plugins
    plugins = (wsl, replace(wolfram, overlay="".join(f"- {json.dumps(entry)}\n" for entry in patch)))
    profile = Profile(plugins, {"PATH": machine.path})
    with closing(RealProvider(obtain(request.param), DEADLINE, profile=profile)) as provider:
        with pytest.MonkeyPatch.context() as monkeypatch:
            monkeypatch.setattr(running_host, "ProcessTree", Unswept)
            assert provider.pid
        tree = provider._running._tree
        yield provider
        ProcessTree.end(tree)


@pytest.fixture
def stage(provider, machine):
    with provider.scope() as scope:
        yield Stage(scope, machine.programs, DEADLINE)


def running(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process.cmdline())
    return found


def guests(provider, name):
    return [one for one in psutil.Process(provider.pid).children() if one.cmdline()[-1:] == [name]]


def tools(stage):
    return {tool["name"] for tool in stage.scope.ctx.tools.schemas()}


def test_rows_that_cannot_work_say_why_and_leave_the_rest_alone(provider, stage):
    said = provider._running._output.text
    for _, _, words in HOPELESS:
        assert within(DEADLINE, lambda words=words: words in said()), said()
    assert tools(stage) >= {"wsl", "wsl-path", "wsl-env", EVALUATOR}
    assert [len(guests(provider, name)) for name in ("wsl", "wolfram")] == [1, 1]


def test_a_person_is_asked(stage):
    answers, asked = ["rejected", "allowed-once"] * 2, []
    stage.scope.approvals(lambda request: asked.append(request.tool_name) or answers.pop(0))
    stage.change_machine(failure=NOTHING_RUNS)
    for is_launched in (False, True):
        stage.refusal(DESTRUCTIVE, allowDangerous=True)
        assert stage.was_launched(DESTRUCTIVE) == is_launched
    assert "rejected" in stage.attempt(EVALUATOR, code="1+1").text
    assert stage.call(EVALUATOR, code="1+1").text.startswith("Out[1]= 2")
    assert "denied by the Wolfram policy" in stage.attempt("mcp__wolfram__TestReport", paths="a.wlt").text
    assert asked == ["wsl", "wsl", EVALUATOR, EVALUATOR]


def test_a_cancelled_call_ends_its_command(stage):
    with stage.sleeper() as sleeper:
        arguments, signal = {"command": sleeper.command, "description": "Wait"}, AbortSignal()
        call = stage.scope.ctx.tools.execute("wsl", arguments, signal=signal)
        sleeper.await_start()
        signal.abort()
        sleeper.await_end()
        assert call.result(DEADLINE).is_error


def test_the_death_of_python_takes_only_its_own_tools_and_kernel(provider, stage):
    (guest,) = guests(provider, "wolfram")
    family = psutil.Process(provider.pid).children(recursive=True)
    kernel = [one for one in family if "-noprompt" in one.cmdline()]
    assert kernel
    guest.kill()
    while EVALUATOR in tools(stage):
        assert stage.scope.ctx.tools.execute(EVALUATOR, {"code": "1+1"}).result(DEADLINE).is_error
    assert within(DEADLINE, lambda: not running(kernel))
    assert stage.output("echo still") == "still"
    said = "wolfram plugin is off: dshrig's Python process has ended"
    assert within(DEADLINE, lambda: said in "".join(stage.scope.logs()))


def test_dispose_and_then_a_killed_host_leave_no_process(provider, stage, machine):
    host = psutil.Process(provider.pid)

    def load():
        before = set(host.children(recursive=True))
        fiber = stage.scope.load(machine.folder / "wolfram", {"serverName": "again", "graceMs": 100})
        fiber.settled().result(DEADLINE)
        assert "mcp__again__TestReport" in tools(stage)
        return fiber, set(host.children(recursive=True)) - before

    fiber, started = load()
    fiber.dispose().result(DEADLINE)
    assert (running(started), stage.scope.logs()) == ([], [])

    load()
    with stage.sleeper() as job, stage.sleeper() as call:
        stage.start_job(job.command)
        stage.scope.ctx.tools.execute("wsl", {"command": call.command, "description": "Wait"})
        job.await_start()
        call.await_start()
    family = host.children(recursive=True)
    host.kill()
    assert within(DEADLINE, lambda: not running(family)), running(family)


def test_the_gate_passes_both(machine, tmp_path):
    """Unconfined, since a trial may not read the Python environment or the fakes."""
    (tmp_path / "dshrig.toml").write_text(SCENARIOS, "utf-8")
    bundles = [machine.folder / name for name in ("wsl", "wolfram")]
    options = ["--from", HOSTS[0], "--to", HOSTS[1], "--no-sandbox", "--json", "report.json"]
    install_machine(machine.programs)
    result = subprocess.run(
        [sys.executable, "-m", "dshrig", "gate", *bundles, *options],
        cwd=tmp_path,
        env=os.environ | {"PATH": machine.path},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    report = json.loads(Path(tmp_path, "report.json").read_bytes())
    assert [plugin["verdict"] for plugin in report["plugins"]] == ["pass", "pass"], result.stdout
