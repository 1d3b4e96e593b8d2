"""`dshrig conform wsl` passes the bundle, and each requirement fails on the reference with one fault."""

import inspect
import json
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from importlib import import_module
from types import SimpleNamespace

import pytest

from dshrig.bridge.provider import RealProvider
from dshrig.hosts.obtain import obtain
from dshrig.reference.wsl import background, command_tool, plugin, runner
from dshrig.reference.wsl.result import Result
from dshrig.replay.suite import SUITES
from dshrig_conformance.wsl.stage import CONFIGURED, MISCONFIGURED, Stage

pytestmark = [
    pytest.mark.real_host,
    pytest.mark.skipif(sys.platform == "win32", reason="the fake wsl.exe needs a POSIX system"),
]

SETTINGS = {"wsl": {}, "configured": CONFIGURED, "misconfigured": MISCONFIGURED}
REQUIREMENTS = {
    function.pytestmark[0].kwargs["id"]: function
    for file in (SUITES / "wsl").glob("test_*.py")
    for name, function in vars(import_module(f"dshrig_conformance.wsl.{file.stem}")).items()
    if name.startswith("test_")
}


def patched(owner, name, change):
    """`change` gets the original, and gives what stands in for it."""
    return lambda monkeypatch: monkeypatch.setattr(owner, name, change(getattr(owner, name)))


def tools(change):
    return patched(plugin, "_tool", lambda make: lambda *args: change(make(*args)))


def arguments(**forced):
    """None drops one."""

    def changed(given):
        return {name: value for name, value in (given | forced).items() if value is not None}

    return tools(lambda tool: replace(tool, execute=lambda given, call: tool.execute(changed(given), call)))


def text(old, new=""):
    return tools(
        lambda tool: replace(
            tool,
            render=lambda *args: [{"type": "text", "text": tool.render(*args)[0]["text"].replace(old, new)}],
        )
    )


def value(**forced):
    return patched(Result, "as_json", lambda as_json: lambda result: as_json(result) | forced)


def argv(old, new):
    def change(start):
        return lambda self, launch, signal: start(
            self, replace(launch, argv=[word.replace(old, new) for word in launch.argv]), signal
        )

    return patched(runner.Runner, "start", change)


def setting(**forced):
    return patched(plugin, "read_settings", lambda read: lambda *args: replace(read(*args), **forced))


def job_outcomes(**forced):
    return patched(background, "_outcome", lambda make: lambda *args: replace(make(*args), **forced))


def summary_of_anything(_):
    return lambda *_: {"summary": "distro: Arch"}


FAULTS = {
    "command.quoting": patched(
        runner, "deliver", lambda _: lambda bash, script, stdin: ([bash[0], "--", *bash[2:], script], stdin)
    ),
    "command.login-shell": argv("-lc", "-c"),
    "command.workdir": argv("$HOME'", "'$HOME"),
    "command.env": arguments(env=None),
    "command.session-facts": patched(command_tool, "shell_facts", lambda _: lambda *_: {}),
    "command.stdin": arguments(stdin=None),
    "command.long": patched(
        runner, "deliver", lambda _: lambda bash, script, stdin: ([*bash, script], stdin)
    ),
    "command.windows-paths": arguments(translatePaths=None),
    "command.windows-workdir": patched(command_tool, "translate_path", lambda _: lambda path, **_: path),
    "command.guard": patched(command_tool, "judge", lambda _: lambda *_, **__: None),
    "distro.default": setting(distro="Ubuntu"),
    "distro.named": arguments(distro=None),
    "distro.missing": patched(runner, "commands_own", lambda check: lambda result, _: check(result, None)),
    "distro.launcher-error": patched(runner, "commands_own", lambda _: lambda result, _: result),
    "result.value": value(stdoutTotalBytes=2),
    "result.streams": text("err-2"),
    "result.noise": patched(runner, "without_noise", lambda _: str),
    "marker.exit": text("exit code:", "status"),
    "marker.signal": value(signal=None),
    "timeout.marker": text("; the command was killed"),
    "timeout.ends-tree": argv("sleep 120 &", "setsid sleep 9 >/dev/null 2>&1 &"),
    "timeout.limits": setting(max_timeout_ms=2**31),
    "truncation.tail": value(stdoutDroppedBytes=0),
    "truncation.marker": patched(runner, "SPILL_BYTES", lambda _: 100_000),
    "truncation.fits": setting(max_output_bytes=65_535),
    "job.outlives-call": patched(background, "render", lambda _: lambda _: ""),
    "job.exit": job_outcomes(status="failed"),
    "job.kill": job_outcomes(status="completed"),
    "job.timeout": arguments(timeoutMs=301),
    "job.needs-job-tools": arguments(runInBackground=None),
    "tools.schemas": tools(lambda tool: replace(tool, parameters=tool.parameters | {"required": []})),
    "tools.card": tools(lambda tool: replace(tool, present_call=None)),
    "path.both-ways": arguments(direction="linux"),
    "path.direction": arguments(direction=None),
    "path.home": argv(" ~/", " \\~/"),
    "env.summary": text("Debian"),
    "env.missing-distro": patched(plugin, "summarise", summary_of_anything),
    "setting.distro": setting(distro=None),
    "setting.workdir": setting(workdir="~"),
    "setting.window": setting(max_output_bytes=65_536),
    "setting.max-timeout": setting(max_timeout_ms=86_400_000),
    "setting.timeout": arguments(timeoutMs=1500),
    "setting.session-workdir": setting(workdir="~"),
    "setting.unusable": setting(max_output_bytes=1023),
}


def conform(*words):
    command = [sys.executable, "-m", "dshrig", "conform", *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("host", ["npm:0.1.0-rc.8", "0.2.1-rc.2"])
def test_the_bundle_meets_every_requirement(host, tmp_path):
    result = conform("wsl", "--host", host, "--json", tmp_path / "report.json")
    assert result.returncode == 0, result.stdout + result.stderr
    checked = json.loads((tmp_path / "report.json").read_bytes())["requirements"]
    assert {one["id"]: one["result"] for one in checked} == dict.fromkeys(FAULTS, "pass")


def test_a_plugin_without_the_tools_meets_not_even_those_that_ask_for_an_error():
    result = conform("wsl", "sample:healthy", "--host", "0.2.1-rc.2", "--only", "env.missing-distro")
    assert (result.returncode, "The host has no tool wsl-env" in result.stdout) == (1, True)


@pytest.mark.parametrize("words", [("guard", "./plugin"), ("wsl", "--command", "x"), ("wsl", "./no/plugin")])
def test_bad_input(words):
    result = conform(*words)
    assert (result.returncode, result.stdout) == (2, "")


@pytest.fixture(scope="module")
def provider():
    with closing(RealProvider(obtain("npm:0.1.0-rc.8"))) as provider:
        yield provider


@pytest.mark.parametrize("name", FAULTS)
def test_each_fault_fails_its_requirement(name, provider, monkeypatch, tmp_path):
    requirement = REQUIREMENTS[name]
    (fixture,) = inspect.signature(requirement).parameters
    monkeypatch.setattr(plugin, "os", SimpleNamespace(environ=SETTINGS[fixture]))
    FAULTS[name](monkeypatch)
    with provider.scope() as scope:
        stage = Stage(scope, tmp_path, patience=3 if name == "timeout.ends-tree" else 20)
        scope.ctx.plugin(plugin, {"launcher": str(stage.fake.launcher)}).settled().result(60)
        with pytest.raises(AssertionError) as e:
            requirement(stage)
        print("WHY", name, str(e.value)[:200].replace("\n", " | "))
