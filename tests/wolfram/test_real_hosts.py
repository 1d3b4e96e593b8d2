"""A host's own mcp-client calls a fake kernel, through the Python plugin and through the printed patch."""

import io
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest
import yaml

import dshrig.reference.wolfram
from dshrig.bridge import running_host
from dshrig.bridge.provider import RealProvider
from dshrig.bridge.remote import invoke
from dshrig.hosts.obtain import obtain
from dshrig.reference.wolfram import plugin
from dshrig.reference.wolfram.launch import KERNEL_ARGUMENTS, plan_launch
from dshrig.reference.wolfram.machine import Machine
from dshrig.reference.wolfram.patch import patch_text
from dshrig.reference.wolfram.settings import read_settings
from dshrig.seams.basics import SeamError

pytestmark = [pytest.mark.real_host, pytest.mark.filterwarnings("ignore:DSH .* ended:RuntimeWarning")]

DEADLINE = 60
STUBBORN = ("ignores-eof", "ignores-sigterm", "grandchildren", "escapees")
ROLES = {"kernel", "child", "grandchild", "escapee", "orphan"}
EVALUATOR = "mcp__wolfram__WolframLanguageEvaluator"
both_forms = pytest.mark.parametrize("form", ["plugin", "patch"])


class LoneProcess:
    """In place of the provider's ProcessTree, whose sweep would hide a supervisor that did nothing."""

    def __init__(self, argv, **popen):
        # The output goes to pytest: a survivor would hold a pipe open, and the provider waits for its end.
        self.process = subprocess.Popen(argv, **popen | {"stdout": None, "stderr": None})
        self.process.stdout = io.BytesIO()

    def end(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.end()


@pytest.fixture(scope="module", params=["npm:0.1.0-rc.8", "0.2.1-rc.2"])
def host(request):
    return obtain(request.param)


@pytest.fixture
def provider(host, monkeypatch, make_kernel):
    """Boots at its first scope, with `patch` in the profile. The kernels' fixture has to outlast it."""
    write_profile = running_host.write_profile

    def write_with_patch(setup, profile):
        write_profile(setup, profile)
        file = profile / "cordis.patch.yml"
        file.write_text((file.read_text("utf-8").removeprefix("[]\n") + provider.patch) or "[]", "utf-8")

    monkeypatch.setattr(running_host, "write_profile", write_with_patch)
    monkeypatch.setattr(running_host, "ProcessTree", LoneProcess)
    with closing(RealProvider(host, DEADLINE)) as provider:
        provider.patch = ""
        yield provider


@pytest.fixture
def mount(provider, wolfram_command, request):
    """Returns the scope, and a function that disposes of what was mounted."""

    def start(form, kernel):
        if form == "patch":
            provider.patch = wolfram_command("patch", *kernel.options, "--deny", "TestReport").stdout
        opening = provider.scope()
        scope = opening.__enter__()
        request.addfinalizer(lambda: opening.__exit__(None, None, None))
        if form == "patch":
            fiber = row_fiber(scope)
            invoke(fiber, "await").result(DEADLINE)
            return scope, lambda: invoke(fiber, "dispose")
        fiber = scope.ctx.plugin(plugin, kernel.settings | {"deny": ["TestReport"]})
        fiber.settled().result(DEADLINE)
        return scope, fiber.dispose

    return start


def row_fiber(scope):
    entries = invoke(scope.ctx.get("loader"), "entries")
    while (entry := invoke(entries, "next")["value"])["options"]["id"] != "dshrig-wolfram":
        pass
    return entry["fiber"]


def wolfram_tools(scope):
    return [tool["name"] for tool in scope.ctx.tools.schemas() if tool["name"].startswith("mcp__")]


def roles(kernel):
    return {role for role, _ in kernel.running()}


def supervisors(kernel):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if str(kernel.state_dir) in process.cmdline():
                found.append(process)
    return found


def until(has_happened):
    deadline = time.monotonic() + DEADLINE
    while not has_happened():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def leave_an_orphan(kernel, state_dir):
    command = [sys.executable, "-m", "dshrig.reference.wolfram.supervisor", "--state-dir", state_dir, "--"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*command, kernel.path, *KERNEL_ARGUMENTS], **pipes) as supervisor:
        supervisor.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        supervisor.stdin.flush()
        supervisor.stdout.readline()
        supervisor.kill()
    assert roles(kernel) == ROLES


@both_forms
def test_calls_are_allowed_rejected_and_denied_and_dispose_leaves_nothing(form, mount, make_kernel):
    kernel = make_kernel(*STUBBORN)
    scope, dispose = mount(form, kernel)
    agent, answers, questions = scope.agent(), ["rejected", "allowed-once"], []

    def call(tool, **arguments):
        return scope.ctx.tools.execute(f"mcp__wolfram__{tool}", arguments, agent=agent).result(DEADLINE)

    assert scope.ctx.tools.execute(EVALUATOR, {"code": "1+1"}).result(DEADLINE).is_error
    scope.approvals(lambda request: questions.append(request.tool_name) or answers.pop(0))
    assert "rejected" in call("WolframLanguageEvaluator", code="1+1").text
    assert "denied by the Wolfram policy" in call("TestReport", paths="a.wlt").text
    assert kernel.calls() == []
    assert call("WolframLanguageEvaluator", code="1+1").text.startswith("Out[1]= 2")
    assert call("SymbolDefinition", symbols="Plus").text == "ran SymbolDefinition"
    assert (kernel.calls(), questions) == (["WolframLanguageEvaluator", "SymbolDefinition"], [EVALUATOR] * 2)

    start = kernel.starts("kernel")[-1]
    assert tuple(start["argv"][-4:]) == KERNEL_ARGUMENTS
    assert start["environment"]["MCP_SERVER_NAME"] == "WolframLanguage"
    assert (roles(kernel), any(kernel.state_dir.glob("*.json"))) == (ROLES, True)
    disposing = dispose()
    while not disposing.done():
        late = scope.ctx.tools.execute("mcp__wolfram__TestReport", {"paths": "a"}).result(DEADLINE)
        assert "Wolfram policy" in late.text or late.error_code == "UNKNOWN_TOOL"
    assert (roles(kernel), supervisors(kernel), wolfram_tools(scope)) == (set(), [], [])
    assert list(kernel.state_dir.glob("*.json")) == []


@both_forms
def test_killing_the_host_alone_leaves_nothing(form, mount, provider, make_kernel):
    kernel = make_kernel(*STUBBORN)
    mount(form, kernel)
    assert (roles(kernel), bool(supervisors(kernel))) == (ROLES, True)
    psutil.Process(provider.pid).kill()
    until(lambda: not supervisors(kernel))
    assert (roles(kernel), list(kernel.state_dir.glob("*.json"))) == (set(), [])


@pytest.mark.skipif(sys.platform == "win32", reason="Node's own job ends its children on Windows")
def test_without_the_supervisor_the_whole_tree_outlives_the_host(provider, make_kernel):
    kernel = make_kernel(*STUBBORN)
    config = plan_launch(read_settings(kernel.settings), Machine()).client
    config |= {"command": str(kernel.path), "args": list(KERNEL_ARGUMENTS)}
    with provider.scope() as scope:
        scope.ctx.plugin(scope.ctx.import_plugin(plugin.MCP_CLIENT), config).settled().result(DEADLINE)
        psutil.Process(provider.pid).kill()
    provider.close()
    assert roles(kernel) == ROLES


@pytest.mark.skipif(sys.platform == "win32", reason="a Job Object leaves no orphan to reclaim")
@both_forms
def test_orphans_are_reclaimed_at_load_and_at_dispose(form, mount, make_kernel):
    kernel, before, during = make_kernel(), make_kernel(*STUBBORN), make_kernel(*STUBBORN)
    leave_an_orphan(before, kernel.state_dir)
    _, dispose = mount(form, kernel)
    assert roles(before) == set()
    leave_an_orphan(during, kernel.state_dir)
    dispose().result(DEADLINE)
    assert roles(during) == set()


def test_disabling_the_row_removes_the_tools(provider, make_kernel, wolfram_command):
    kernel = make_kernel()
    provider.patch = (
        wolfram_command("patch", *kernel.options).stdout + "- {id: dshrig-wolfram, disabled: true}"
    )
    with provider.scope() as scope:
        assert (wolfram_tools(scope), kernel.starts()) == ([], [])


def test_an_edited_row_or_a_dead_kernel_fails_the_load(provider, make_kernel, tmp_path):
    kernel = make_kernel()
    launch = plan_launch(read_settings(kernel.settings), Machine())
    config = yaml.safe_load(patch_text(launch))[0]["insert"][0]["config"]
    client, policy = config["client"], config["policy"]
    row = Path(dshrig.reference.wolfram.__file__).with_name("row.mjs")
    (tmp_path / row.name).write_bytes(row.read_bytes())
    (tmp_path / "package.json").write_text('{"main": "row.mjs"}', "utf-8")
    renamed = {"client": client | {"serverName": "maths"}}
    with provider.scope() as scope:
        for edit, words in [
            ({"policy": None}, "has no policy"),
            (renamed, "another serverName"),
            (renamed | {"policy": policy | {"prefix": "mcp__maths__"}}, "another serverName"),
            ({"policy": policy | {"unlisted": {"kind": "deny"}}}, "with a reason"),
            ({"format": 2}, "another version"),
            ({"client": client | {"args": ["-c", ""]}}, "initial connection"),
        ]:
            with pytest.raises(SeamError, match=words):
                scope.load(tmp_path, config | edit).settled().result(DEADLINE)
        assert (wolfram_tools(scope), kernel.starts()) == ([], [])


def test_a_dead_kernel_fails_the_plugin(provider, tmp_path):
    config = {"command": sys.executable, "stateDir": str(tmp_path)}
    with provider.scope() as scope, pytest.raises(SeamError, match="initial connection"):
        scope.ctx.plugin(plugin, config).settled().result(DEADLINE)


@pytest.mark.skipif(sys.platform != "linux", reason="WSL is Linux")
def test_the_server_name_crosses_wsl_interop(mount, make_kernel, monkeypatch):
    monkeypatch.setenv("WSL_DISTRO_NAME", "Ubuntu")
    scope, _ = mount("patch", make_kernel("behind-interop"))
    assert "mcp__wolfram__SymbolDefinition" in wolfram_tools(scope)
