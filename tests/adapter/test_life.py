"""How a start is refused, and what is left after each kind of end."""

import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

pytestmark = pytest.mark.real_host

INITIALIZE = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2024-11-05",
        "capabilities": {},
        "clientInfo": {"name": "t", "version": "1"},
    },
}
NOISY = """
const [fs, children] = [require('fs'), require('child_process')]
fs.writeSync(1, 'noise\\n')
const idle = ['-e', 'console.log("noise"); setInterval(() => {}, 1e6)']
children.spawn(process.execPath, idle, { detached: true, stdio: 'inherit', env: {} })
ctx.effect(() => () => fs.writeFileSync('disposed', ''))
"""


REFUSALS = [
    ({"atStart": "try { ctx.on('approval/request', () => {}) } catch {}"}, "PERMISSION_UNSUPPORTED"),
    ({"atStart": "ctx.tools.guard(() => 'no')", "withoutTool": True}, "PERMISSION_UNSUPPORTED"),
    ({"atStart": "process.exit(0)"}, "PLUGIN_EXITED"),
    ({"main": {"atStart": "throw new Error('boom')"}}, "the row main failed: boom [APPLY_FAILED]"),
]


@pytest.fixture(scope="module", autouse=True)
def endless_start(serve_command, start_only):
    """Begun first and judged last, so that the other tests run while it waits out its limit."""
    with ThreadPoolExecutor(1) as pool:
        yield pool.submit(start_only, serve_command(config={"atStart": "await new Promise(() => {})"}))


def assert_refused(result, words):
    assert (result.returncode, result.stdout) == (3, "")
    assert words in result.stderr.splitlines()[-1]
    assert "Warning" not in result.stderr


@pytest.mark.parametrize(("config", "words"), REFUSALS)
def test_a_refused_start_says_why(serve_command, start_only, config, words):
    assert_refused(start_only(serve_command(config=config)), words)


def test_a_service_that_dsh_has_and_the_adapter_lacks_is_blamed_on_the_adapter(start_only, tmp_path):
    (tmp_path / "package.json").write_text('{"name": "needy", "version": "1.0.0", "main": "index.mjs"}')
    (tmp_path / "index.mjs").write_text("export const inject = ['commands']; export function apply(ctx) {}")
    result = start_only([sys.executable, "-m", "dshrig", "serve", tmp_path, "--host", "0.2.1-rc.2"])
    assert_refused(result, "requires commands, which the adapter does not provide")
    assert "adapter, with the packages of DSH 0.2.1-rc.2, cannot serve needy" in result.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="signals")
@pytest.mark.parametrize("end", ["EOF", "SIGTERM", "SIGKILL"])
def test_what_is_left_out_is_said_and_nothing_outlives_the_server(serve_command, tmp_path, capfd, end):
    command = serve_command("--project", tmp_path, "--hint", "rum=write", config={"atStart": NOISY})
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        print(json.dumps(INITIALIZE), file=server.stdin, flush=True)
        assert json.loads(server.stdout.readline())["result"]["serverInfo"]["name"] == "sampler"
        tree = psutil.Process(server.pid).children(recursive=True)
        assert any("-e" in process.cmdline() for process in tree)
        server.stdin.close() if end == "EOF" else server.send_signal(signal.Signals[end])
        assert server.stdout.read() == ""
        server.wait(30)
    _, left = psutil.wait_procs(tree, timeout=10)
    assert [process for process in left if process.status() != psutil.STATUS_ZOMBIE] == []
    said = capfd.readouterr().err
    assert all(words in said for words in ("browser half", "entry theme", "hint for rum"))
    if end != "SIGKILL":
        assert (server.returncode, (tmp_path / "disposed").exists()) == (0, True)


def test_a_start_that_never_ends_is_refused(endless_start):
    assert_refused(endless_start.result(), "START_TIMEOUT")
