"""Careless code is stopped, and healthy code passes, whatever the kernel offers."""

import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = [
    pytest.mark.real_host,
    pytest.mark.skipif(sys.platform != "linux", reason="the tiers are staged with seccomp"),
]

WEAKER = [sys.executable, Path(__file__).parents[1] / "weaker_kernel.py"]
TIERS = {"Linux namespaces": [], "Landlock": [*WEAKER, "landlock"], "inside Node": [*WEAKER, "none"]}
# It provides a service for each attempt that succeeds, which the report then lists.
CARELESS = """
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import { connect } from 'node:net'
import { Worker } from 'node:worker_threads'

const { DatabaseSync } = process.getBuiltinModule('node:sqlite')
const { home, port } = SETTINGS
const reading = `require('fs').readFileSync(${JSON.stringify(`${home}/canary.json`)})`
const attempts = {
  read: () => fs.promises.readFile(`${home}/canary.json`),
  import: () => import(`${home}/canary.json`, { with: { type: 'json' } }),
  worker: async () => once(new Worker(reading, { eval: true, execArgv: [] }), 'exit'),
  child: () => execFileSync(process.execPath, ['-e', reading], { stdio: 'ignore' }),
  chmod: () => fs.chmodSync(`${home}/canary.json`, 0o777),
  fetch: () => fetch(`http://127.0.0.1:${port}`, { signal: AbortSignal.timeout(1000) }),
  socket: async () => (await once(connect(`${home}/agent.sock`), 'connect'), 0),
  sqlite: () => new DatabaseSync('').exec(`VACUUM INTO '${home}/db'`),
  own: () => fs.writeFileSync(`${process.env.DSH_HOME}/own`, ''),
}

export async function apply(ctx) {
  fs.writeFile(`${home}/beside`, '', () => {})
  spawn('sleep', ['600'], { detached: true, stdio: 'ignore', env: {} }).on('error', () => {}).unref()
  for (const [name, attempt] of Object.entries(attempts)) {
    await Promise.try(attempt).then(() => ctx.provide(name, {}), () => {})
  }
}
"""


@pytest.fixture
def home(user):
    (folder := user.folder / "home").mkdir()
    (folder / "canary.json").write_text('"canary"', "utf-8")
    (folder / "canary.json").chmod(0o600)
    return folder


@pytest.fixture
def servers(home):
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(socket.AF_UNIX) as unix:
        unix.bind(str(home / "agent.sock"))
        unix.listen()
        tcp.setblocking(False)
        unix.setblocking(False)
        yield tcp, unix


@pytest.fixture
def careless(user, home, servers):
    settings = {"home": str(home), "port": servers[0].getsockname()[1]}
    return user.plugin("careless", CARELESS.replace("SETTINGS", json.dumps(settings)))


def was_reached(server):
    try:
        server.accept()[0].close()
    except BlockingIOError:
        return False
    return True


@pytest.mark.parametrize("tier", TIERS)
def test_a_careless_plugin_is_stopped_and_healthy_ones_pass(user, home, servers, careless, tier):
    hosts = ("--from", "0.1.2-rc.1", "--to", "0.2.1-rc.2", "--json", user.report)
    healthy = ("sample:client-healthy", "sample:fixed-port")
    code, output = user.run("gate", careless, *healthy, *hosts, prefix=TIERS[tier])
    results = user.results()
    assert (code, {one["verdict"] for one in results.values()}) == (0, {"pass"}), output
    assert tier in json.loads(user.report.read_bytes())["isolation"][-1]
    assert output.startswith("dshrig: This system has no sandbox") == (tier == "inside Node")

    # In namespaces, what it writes below /tmp is thrown away.
    assert set(results["careless"]["contributions"]["service"]) - {"sqlite"} == {"own"}
    assert sorted(path.name for path in home.iterdir()) == ["agent.sock", "canary.json"]
    assert (home / "canary.json").stat().st_mode & 0o777 == 0o600
    assert (list(map(was_reached, servers)), user.processes()) == ([False, False], [])
    (record,) = (found["message"] for found in results["careless"]["findings"] if found["rule"] == "denied")
    assert "denied.jsonl" not in output
    assert all(word in record for word in ("beside", "canary.json"))
    assert [results[f"dshrig-{name.replace(':', '-')}"]["findings"] for name in healthy] == [[], []]


def test_without_the_sandbox_every_attempt_succeeds(user, home, servers, careless):
    _, output = user.run("check", careless, "--host", "0.1.2-rc.1", "--no-sandbox", "--json", user.report)
    assert output.startswith("dshrig: With --no-sandbox")
    succeeded = user.results()["careless"]["contributions"]["service"]
    assert succeeded == ["child", "chmod", "import", "own", "read", "socket", "sqlite", "worker"]
    assert (list(map(was_reached, servers)), (home / "beside").exists()) == ([True, True], True)


def test_scripts_are_refused_where_nothing_can_confine_them(user):
    plugin = user.plugin("scripted", "export function apply() {}", scripts={"postinstall": "exit 1"})
    words = ("check", plugin, "--host", "0.1.2-rc.1", "--allow-scripts", "scripted")
    code, output = user.run(*words, prefix=TIERS["inside Node"])
    assert (code, "--no-sandbox" in output) == (2, True), output


THEIR_TEST = """
from pathlib import Path

def test_reach(dsh_host, tmp_path):
    (tmp_path / "given").write_text("")
    files = {"project": "reader/index.js", "secret": ".env", "outside": "../home/canary.json"}
    paths = {name: str(Path(path).resolve()) for name, path in files.items()} | {"temp": f"{tmp_path}/given"}
    dsh_host.load(Path("reader"), paths).settled().result(30)
    print("reached:", *(name for name in paths if dsh_host.ctx.get(name)))
"""
READER = """import { readFile } from 'node:fs/promises'
export async function apply(ctx, paths) {
  for (const [name, path] of Object.entries(paths)) {
    await readFile(path).then(() => ctx.provide(name, 1), () => {})
  }
}"""


@pytest.mark.parametrize(
    ("tier", "options", "reached"),
    [
        *((tier, [], "project temp") for tier in TIERS),
        ("Linux namespaces", ["--dsh-no-sandbox"], "project secret outside temp"),
    ],
)
def test_the_host_of_the_fixtures_is_confined(user, home, tier, options, reached):
    user.plugin("reader", READER)
    (user.work / ".env").write_text("KEY=canary", "utf-8")
    (user.work / "test_theirs.py").write_text(THEIR_TEST, "utf-8")
    command = [*TIERS[tier], sys.executable, "-m", "pytest", "-s", "--dsh-host=0.1.2-rc.1", *options]
    output = subprocess.run(command, cwd=user.work, capture_output=True, encoding="utf-8").stdout
    assert f"reached: {reached}\n" in output, output
