"""A host's own mcp-client calls a fake kernel, through the Python plugin and through the printed patch."""

import io
import os
import subprocess
import sys
from contextlib import closing, contextmanager, suppress
from types import SimpleNamespace

import psutil
import pytest
import yaml

from dshrig.base.errors import InputError
from dshrig.bridge import running_host
from dshrig.bridge.provider import RealProvider
from dshrig.bridge.remote import invoke
from dshrig.bridge.running_host import Profile
from dshrig.hosts.obtain import obtain
from dshrig.reference.wolfram import plugin
from dshrig.reference.wolfram import row as row_plugin
from dshrig.reference.wolfram.launch import KERNEL_ARGUMENTS, plan_launch
from dshrig.reference.wolfram.machine import Machine
from dshrig.reference.wolfram.patch import patch_text
from dshrig.reference.wolfram.settings import read_settings
from dshrig.seams.basics import SeamError
from dshrig_conformance.waiting import within

pytestmark = [pytest.mark.real_host, pytest.mark.filterwarnings("ignore:DSH .* ended:RuntimeWarning")]

DEADLINE = 60
STUBBORN = ("ignores-eof", "ignores-sigterm", "grandchildren", "escapees", "lifetime=600")
ROLES = {"kernel", "child", "grandchild", "escapee", "orphan"}
both_forms = pytest.mark.parametrize("form", ["plugin", "patch"])


class LoneProcess:
    """In place of the provider's ProcessTree, whose sweep would hide a supervisor that did nothing."""

    exceeded = None

    def __init__(self, argv, jail, bounds, **popen):
        # The output goes to pytest: a survivor would hold a pipe open, and the provider waits for its end.
        self.process = subprocess.Popen(argv, **popen | {"stdout": None, "stderr": None})
        self.process.stdout = io.BytesIO()

    def program(self):
        return self.process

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


@contextmanager
def booted(host, patch):
    write_profile = running_host.write_profile

    def write_with_patch(setup, profile):
        write_profile(setup, profile)
        file = profile / "cordis.patch.yml"
        file.write_text(file.read_text("utf-8").removeprefix("[]\n") + patch, "utf-8")

    profile = Profile(env={"PYTHONPATH": os.environ.get("PYTHONPATH", "")})
    with closing(RealProvider(host, DEADLINE, profile=profile)) as provider:
        with pytest.MonkeyPatch.context() as monkeypatch:
            monkeypatch.setattr(running_host, "write_profile", write_with_patch)
            monkeypatch.setattr(running_host, "ProcessTree", LoneProcess)
            assert provider.pid
        yield provider


def row(kernel, name, machine=None):
    return patch_text(
        plan_launch(read_settings(kernel.settings | {"serverName": name}), machine or Machine())
    )


@pytest.fixture(scope="module")
def shared(host, kernel_maker, wolfram_command):
    """One boot, with a row and a kernel for each test that needs them in the profile."""
    with kernel_maker() as make:
        kernels = {
            "patch": make(*STUBBORN),
            "sweeps": make(),
            "off": make(),
            "interop": make("behind-interop"),
        }
        in_wsl, orphan = Machine(), make(*STUBBORN)
        in_wsl.is_wsl = sys.platform == "linux"
        if sys.platform != "win32":
            leave_an_orphan(orphan, kernels["sweeps"].state_dir)
        options = (*kernels["patch"].options, "--server-name", "patch", "--deny", "TestReport")
        rows = [
            wolfram_command("patch", *options).stdout,
            row(kernels["sweeps"], "sweeps"),
            row(kernels["interop"], "interop", in_wsl),
            row(kernels["off"], "off"),
            "- {id: dshrig-off, disabled: true}",
        ]
        with booted(host, "".join(rows)) as provider:
            yield SimpleNamespace(provider=provider, kernels=kernels, orphan=orphan)


@pytest.fixture
def scope(shared, make_kernel):
    """The kernels' fixture has to outlast it."""
    with shared.provider.scope() as scope:
        yield scope


def mount_plugin(scope, kernel):
    """Returns a function that disposes of it, as `await_row` does."""
    fiber = scope.ctx.plugin(plugin, kernel.settings | {"serverName": "plugin", "deny": ["TestReport"]})
    fiber.settled().result(DEADLINE)
    return fiber.dispose


def await_row(scope, name):
    entries = invoke(scope.ctx.get("loader"), "entries")
    while (entry := invoke(entries, "next")["value"])["options"]["id"] != f"dshrig-{name}":
        pass
    fiber = entry["fiber"]
    invoke(fiber, "await").result(DEADLINE)
    return lambda: invoke(fiber, "dispose")


def tools_of(scope, server):
    return [tool["name"] for tool in scope.ctx.tools.schemas() if tool["name"].startswith(f"mcp__{server}__")]


def roles(kernel):
    return {role for role, _ in kernel.running()}


def supervisors(kernel):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if str(kernel.state_dir) in process.cmdline():
                found.append(process)
    return found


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
def test_calls_are_allowed_rejected_and_denied_and_dispose_leaves_nothing(form, scope, shared, make_kernel):
    kernel = shared.kernels["patch"] if form == "patch" else make_kernel(*STUBBORN)
    dispose = await_row(scope, form) if form == "patch" else mount_plugin(scope, kernel)
    evaluator = f"mcp__{form}__WolframLanguageEvaluator"
    agent, answers, questions = scope.agent(), ["rejected", "allowed-once"], []

    def call(tool, **arguments):
        return scope.ctx.tools.execute(f"mcp__{form}__{tool}", arguments, agent=agent).result(DEADLINE)

    assert scope.ctx.tools.execute(evaluator, {"code": "1+1"}).result(DEADLINE).is_error
    scope.approvals(lambda request: questions.append(request.tool_name) or answers.pop(0))
    assert "rejected" in call("WolframLanguageEvaluator", code="1+1").text
    assert "denied by the Wolfram policy" in call("TestReport", paths="a.wlt").text
    assert kernel.calls() == []
    assert call("WolframLanguageEvaluator", code="1+1").text.startswith("Out[1]= 2")
    assert call("SymbolDefinition", symbols="Plus").text == "ran SymbolDefinition"
    assert (kernel.calls(), questions) == (["WolframLanguageEvaluator", "SymbolDefinition"], [evaluator] * 2)

    start = kernel.starts("kernel")[-1]
    assert tuple(start["argv"][-4:]) == KERNEL_ARGUMENTS
    assert start["environment"]["MCP_SERVER_NAME"] == "WolframLanguage"
    assert (roles(kernel), any(kernel.state_dir.glob("*.json"))) == (ROLES, True)
    disposing = dispose()
    while not disposing.done():
        late = scope.ctx.tools.execute(f"mcp__{form}__TestReport", {"paths": "a"}).result(DEADLINE)
        assert "Wolfram policy" in late.text or late.error_code == "UNKNOWN_TOOL"
    assert (roles(kernel), supervisors(kernel), tools_of(scope, form)) == (set(), [], [])
    assert list(kernel.state_dir.glob("*.json")) == []


def test_killing_the_host_alone_leaves_only_a_tree_with_no_supervisor(host, make_kernel):
    patched, mounted, bare = (make_kernel(*STUBBORN) for _ in range(3))
    config = plan_launch(read_settings(bare.settings), Machine()).client
    config |= {"command": str(bare.path), "args": list(KERNEL_ARGUMENTS)}
    with booted(host, row(patched, "patch")) as provider, provider.scope() as scope:
        await_row(scope, "patch")
        mount_plugin(scope, mounted)
        scope.ctx.plugin(scope.ctx.import_plugin(plugin.MCP_CLIENT), config).settled().result(DEADLINE)
        for kernel in (patched, mounted):
            assert (roles(kernel), bool(supervisors(kernel))) == (ROLES, True)
        psutil.Process(provider.pid).kill()
        assert within(DEADLINE, lambda: not supervisors(patched) and not supervisors(mounted))
    for kernel in (patched, mounted):
        assert (roles(kernel), list(kernel.state_dir.glob("*.json"))) == (set(), [])
    # On Windows, Node's own job ends its children.
    assert sys.platform == "win32" or roles(bare) == ROLES


@pytest.mark.skipif(sys.platform == "win32", reason="a Job Object leaves no orphan to reclaim")
@both_forms
def test_orphans_are_reclaimed_at_load_and_at_dispose(form, scope, shared, make_kernel):
    if form == "patch":
        kernel, before, dispose = shared.kernels["sweeps"], shared.orphan, await_row(scope, "sweeps")
    else:
        kernel, before = make_kernel(), make_kernel(*STUBBORN)
        leave_an_orphan(before, kernel.state_dir)
        dispose = mount_plugin(scope, kernel)
    assert roles(before) == set()
    leave_an_orphan(during := make_kernel(*STUBBORN), kernel.state_dir)
    dispose().result(DEADLINE)
    assert roles(during) == set()


def test_disabling_the_row_removes_the_tools(scope, shared):
    assert (tools_of(scope, "off"), shared.kernels["off"].starts()) == ([], [])


def test_an_edited_row_or_a_dead_kernel_fails_the_load(scope, make_kernel):
    kernel = make_kernel()
    config = yaml.safe_load(row(kernel, "wolfram"))[0]["insert"][0]["config"]
    client, policy = config["client"], config["policy"]
    renamed = {"client": client | {"serverName": "maths"}}
    for edit, words in [
        ({"policy": None}, "malformed.*policy"),
        (renamed, "another serverName"),
        (renamed | {"policy": policy | {"prefix": "mcp__maths__"}}, "another serverName"),
        ({"policy": policy | {"unlisted": {"kind": "deny"}}}, "malformed.*reason"),
        ({"format": 2}, "malformed.*format"),
        ({"client": client | {"args": ["-c", ""]}}, "initial connection"),
    ]:
        with pytest.raises((InputError, SeamError), match=words):
            scope.ctx.plugin(row_plugin, config | edit).settled().result(DEADLINE)
    assert (tools_of(scope, "wolfram"), tools_of(scope, "maths"), kernel.starts()) == ([], [], [])


def test_a_dead_kernel_fails_the_plugin(scope, tmp_path):
    config = {"command": sys.executable, "stateDir": str(tmp_path)}
    with pytest.raises(SeamError, match="initial connection"):
        scope.ctx.plugin(plugin, config).settled().result(DEADLINE)


@pytest.mark.skipif(sys.platform != "linux", reason="WSL is Linux")
def test_the_server_name_crosses_wsl_interop(scope):
    await_row(scope, "interop")
    assert "mcp__interop__SymbolDefinition" in tools_of(scope, "interop")
