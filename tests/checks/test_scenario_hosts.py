"""Scenarios on real hosts."""

import json
import re

import pytest
from typer.testing import CliRunner

from dshrig.cli import app
from dshrig.config.read import read_config
from dshrig.gate import runner
from dshrig.gate.request import Request
from dshrig.gate.run import run_gate

pytestmark = pytest.mark.real_host

OLDER = [
    pytest.param(host, marks=pytest.mark.sweep) for host in ("npm:0.1.0-rc.8", "0.1.2-rc.1", "0.1.5-rc.1")
]
PLUGIN = """\
export const inject = ['tools', 'webServer', 'connection']
export function apply(ctx, config) {
  const called = []
  const tool = (name, execute) => ctx.tools.register({
    name, description: name, parameters: { type: 'object', properties: {} },
    output: { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] },
    execute: async (args, exec) => (called.push(name), execute(args, exec)),
  })
  const route = (path, handler) => ctx.effect(() => ctx.webServer.register({ kind: 'exact', path, handler }))
  tool('greet', () => config.greeting)
  tool('unasked', () => '')
  tool('history', () => called.join())
  tool('needs_agent', (_, exec) => typeof exec.agent.session)
  tool('off_schema', () => 1)
  tool('never', () => new Promise(() => {}))
  route('/throws', () => ctx.nothing.here)
  route('/echo', (request, response) => request.pipe(response))
  route('/moved', (_, response) => response.writeHead(302, { location: '/throws' }).end())
  route('/events', (_, out) => out.writeHead(200, { 'content-type': 'text/event-stream' }).write(':'))
  route('/private', (request, response) => response.end(`${ctx.connection.requestRejection?.(request)}`))
  tool('asks', () => 'ran')
  tool('denied', () => 'ran')
  const policy = { asks: { kind: 'ask' }, denied: { kind: 'deny', reason: 'forbidden' } }
  ctx.on('tools/pre-execute', (call, next) => policy[call.name] ?? next())
}
"""
# Without it, the gate's own calls find these faults.
SPARED = 'exclude = ["/thr*", "off_schema", "never"]\n'
HEALTHY = """\
scenario = [
  { tool = "greet", expect = "Hej 世界" },
  { route = "/echo?a=1", method = "post", body = { a = "é" }, expect = { a = "é" } },
  { route = "/moved", status = 302 },
  { route = "/events" },
  { route = "/private", expect = "undefined" },
  { tool = "needs_agent", fails = true, contains = "session" },
  { turn = "Go", calls = [{ tool = "needs_agent", expect = "object" }, { tool = "greet" }] },
  { turn = "Hello", plugin = "scripted" },
  { tool = "history", expect = "greet,needs_agent,needs_agent,greet,history" },
  { tool = "asks", expect = "ran" },
  { tool = "denied", fails = true, contains = "forbidden" },
  { turn = "Ask", calls = [{ tool = "asks", expect = "ran" }, { tool = "denied", fails = true }] },
]
[config.scripted]
greeting = "Hej 世界"
"""
FAULTY = """\
scenario = [
  { route = "/throws" },
  { tool = "needs_agent" },
  { tool = "never" },
  { turn = "Go", calls = [{ tool = "off_schema" }] },
]
"""


@pytest.fixture
def check(tmp_path):
    (folder := tmp_path / "plugin").mkdir()
    manifest = {"name": "scripted", "version": "1.0.0", "type": "module", "main": "index.js"}
    (folder / "package.json").write_text(
        json.dumps(manifest | {"dsh": {"bundle": {"patch": "p.yml"}}}), "utf-8"
    )
    (folder / "p.yml").write_text("- insert: [{ id: scripted, name: scripted }]", "utf-8")
    (folder / "index.js").write_text(PLUGIN, "utf-8")

    def run(text, host="0.2.1-rc.2", plugin=str(folder), **options):
        (path := tmp_path / "dshrig.toml").write_text(text, "utf-8")
        request = Request(plugins=(plugin,), baseline=None, target=host, config=read_config(path), **options)
        return run_gate(request).plugins[0]

    return run


@pytest.mark.parametrize("host", ["0.2.1-rc.2", *OLDER])
def test_the_named_calls_are_made_in_order_and_no_others(check, host):
    result = check(SPARED + HEALTHY, host)
    assert (result.verdict, result.reason, result.findings) == ("pass", None, [])


def test_each_failure_gets_the_line_of_plugin_code(check):
    findings = [found for found in check(FAULTY, timeout=8).findings if found.rule.startswith("scenario")]
    assert sorted((found.rule, found.line) for found in findings) == [
        ("scenario-failed", 4),
        ("scenario-failed", 13),
        ("scenario-failed", 16),
        ("scenario-output", 4),
    ]


def test_a_route_of_the_host_is_not_called(check):
    result = check(SPARED + 'scenario = [{ route = "/api/anything" }]')
    assert result.verdict == "unknown"
    assert "no plugin has it" in result.reason


def test_a_row_config_that_the_plugin_refuses_gets_its_line(check):
    found = check("[config.sample-healthy]\n\nlimit = 0", plugin="sample:healthy").findings[0]
    assert (found.rule, found.file, found.line) == ("invalid-config", "dshrig.toml", 3)


def test_an_accepted_refusal_no_longer_decides(tmp_path, monkeypatch):
    boots, run_trial = [], runner.run_trial
    monkeypatch.setattr(runner, "run_trial", lambda setup: boots.append(seen := run_trial(setup)) or seen)
    (path := tmp_path / "dshrig.toml").write_text(
        'accept = [{ rule = "version-gate", reason = "x" }]', "utf-8"
    )
    hosts = {"baseline": "0.1.2-rc.1", "target": "0.2.1-rc.2"}
    report = run_gate(Request(plugins=("sample:narrow-peer",), config=read_config(path), **hosts))
    assert (report.plugins[0].verdict, report.exit_code) == ("pass", 0)
    # The boot that refuses it is not run to its end.
    assert sorted((bool(seen.skips), bool(seen.stages)) for seen in boots) == [(0, 1), (0, 1), (1, 0)]


def test_what_init_writes_passes_once_uncommented(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert CliRunner().invoke(app, ["init", "sample:healthy", "--host", "0.2.1-rc.2"]).exit_code == 0
    path = tmp_path / "dshrig.toml"
    path.write_text(re.sub(r"(?m)^# ", "", path.read_text("utf-8")), "utf-8")
    assert [call.target for call in read_config(path).scenarios] == [
        "sample_add_note",
        "/sample/notes",
        "Hello",
    ]
    assert CliRunner().invoke(app, ["check"]).exit_code == 0
