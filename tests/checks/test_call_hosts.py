"""Made-up calls on real hosts, to small plugins that share their boots."""

import json
import re

import pytest

from dshrig.config.read import read_config
from dshrig.gate.request import Request
from dshrig.gate.run import run_gate

pytestmark = pytest.mark.real_host

# `old()` works on the baseline alone, and reads no member that a tripwire watches.
START = """\
import { defineTool } from '@deepseek-ai/dsh-tools'
import { Remote, TypertRemoteService } from '@deepseek-ai/dsh-typert-protocol'
export const inject = ['tools', 'commands', 'webServer', 'agentPresets', 'connection']
export function apply(ctx) {
  const old = () => { if (ctx.agentPresets.register) throw new Error('too new'); return 'ok' }
  const output = { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] }
  const tool = (name, run, parameters = {}, { tools } = ctx) => tools.register(defineTool(
    { name, description: name, parameters, output, execute: async (...args) => run(...args) ?? 'ok' }))
  const choice = (...names) => ({ action: { type: 'string', enum: names, required: true } })
  const command = (name, handler) => ctx.commands.register({ name, description: name, handler })
  const route = (kind, path, handler) => ctx.webServer.register({ kind, path, handler })
  const socket = (path, run) => ctx.webServer.registerUpgrade({ path, handler: (_, peer) => (
    run(), peer.end('HTTP/1.1 101 OK\\r\\nConnection: Upgrade\\r\\nUpgrade: websocket\\r\\n\\r\\n')) })
  const channel = (path, handler) => ctx.root.connection.rpc.handle(path, handler, {})
  function method(service, run) {
    class Api extends TypertRemoteService { go() { return run() } }
    const api = new Api(ctx, service)
    Remote(Api.prototype.go, { kind: 'method', name: 'go', addInitializer: (mark) => mark.call(api) })
  }
  const refused = () => ({ id: crypto.randomUUID(), role: 'user', content: [{ type: 'text', text: 'Now.' }],
    source: { kind: 'plugin', plugin: 'mine' } })
"""
HEALTHY = {
    "runs-code": """
        tool('run_js', ({ code }) => String(eval(code)), { code: { type: 'string' } })""",
    "clones-body": """
        route('exact', '/clone', async (request, response) => {
          if (request.method !== 'POST') return response.writeHead(405).end()
          const { title } = structuredClone(JSON.parse(Buffer.concat(await request.toArray())))
          response.end(title)
        })
        channel('/clones', async (endpoint, payload) => endpoint === 'save' && payload.title
          ? { ok: true, value: structuredClone(payload) }
          : { ok: false, error: { code: 'bad-request', message: 'no', details: { issues: [] } } })""",
    "waits": """
        const aborted = (signal) => new Promise((resolve) => signal.addEventListener('abort', resolve))
        tool('job', ({ action }, { signal }) => action === 'wait' ? aborted(signal) : 'none',
          choice('wait', 'list'))""",
    "approves": """
        ctx.on('approval/request', async (_, next) => await next(), { prepend: true })""",
}
FAULTY = {
    "after-conclusion": """
        tool('finish', (_, call) => void call.concludeTurn())
        tool('after_finish', old)""",
    "starts-turn": """
        tool('remind', (_, { agent }) => void setTimeout(() => agent.followup(refused()), 600))
        tool('after_remind', () => {})""",
    "spoils-turn": """
        tool('hint', ({ action }, call) => {
          if (action === 'remove') throw new Error('there is none')
          if (action === 'add') call.deferContext(refused())
        }, choice('add', 'list', 'remove'))""",
    "per-agent": """
        ctx.on('agent/created', ({ agent }) => void tool('of_agent', old, {}, agent.ctx))""",
    "reads-stored": """
        const notes = []
        tool('list_notes', () => notes.map(old).join())
        tool('add_note', ({ action }) => void notes.push(action), choice('add'))""",
    "socket": "socket('/socket', old)",
    "method": "method('faultyApi', old)",
    "channel": """
        channel('/faulty', async (endpoint) => ({ ok: true, value: endpoint === 'read' && old() }))""",
}
UNSCRIPTABLE = {
    "adds-tool": """
        let added
        tool('connect', () => void (added ??= tool('connected', old)))""",
    "approval": "ctx.on('approval/request', (_, next) => (old(), next()), { prepend: true })",
}


def gate(folder, plugins, settings="", baseline="npm:0.1.0-rc.8"):
    for name, code in plugins.items():
        manifest = {"name": name, "version": "1.0.0", "type": "module", "main": "index.js"}
        files = {
            "package.json": json.dumps(manifest | {"dsh": {"bundle": {"patch": "p.yml"}}}),
            "p.yml": f"- insert: [{{ id: my-{name}, name: {name} }}]",
            "index.js": f"{START}{code}\n}}\n",
        }
        (folder / name).mkdir()
        for file, text in files.items():
            (folder / name / file).write_text(text, "utf-8")
    (path := folder / "dshrig.toml").write_text(settings, "utf-8")
    folders = tuple(str(folder / name) for name in plugins)
    request = Request(plugins=folders, baseline=baseline, target="0.2.1-rc.2", config=read_config(path))
    return {result.name: result for result in run_gate(request).plugins}


def errors(result):
    return [found for found in result.findings if found.severity == "error"]


@pytest.fixture(scope="module")
def together(tmp_path_factory):
    return gate(tmp_path_factory.mktemp("calls"), HEALTHY | FAULTY | UNSCRIPTABLE)


@pytest.mark.parametrize("name", HEALTHY)
def test_a_healthy_plugin_is_used_and_passes(together, name):
    result = together[name]
    assert (result.verdict, result.findings) == ("pass", [])
    assert [one for one in result.surfaces if one.unused] == []


@pytest.mark.parametrize("name", FAULTY | UNSCRIPTABLE)
def test_a_fault_is_found_at_a_line_of_its_plugin(together, name):
    result = together[name]
    assert (result.verdict, [found.rule for found in errors(result)]) == ("regressed", ["call-failed"])
    assert ("scenario =" in errors(result)[0].advice) == (name in FAULTY)
    if "too new" in errors(result)[0].message:
        assert errors(result)[0].line == 5


def test_a_failed_turn_is_put_down_to_the_call_that_caused_it(together):
    assert 'Its tool "remind"' in errors(together["starts-turn"])[0].message
    assert 'action = "add" } }] }]' in errors(together["spoils-turn"])[0].advice


def test_each_printed_scenario_repeats_its_failure(together, tmp_path):
    found = {name: errors(together[name])[0] for name in FAULTY}
    printed = [re.search(r"`scenario = \[(.*)\]`", one.advice)[1] for one in found.values()]
    again = gate(tmp_path, FAULTY, f'exclude = ["*"]\nscenario = [{", ".join(printed)}]')
    assert {name: (one.verdict, {each.rule for each in errors(one)}) for name, one in again.items()} == {
        name: ("regressed", {"scenario-failed"}) for name in FAULTY
    }


# Each `slip` is certainly the plugin's fault, so `check` reports any that runs.
WAIVED = """
    const slip = () => nothing
    tool('drop_all', slip)
    command('deploy', slip)
    socket('/live', slip)
    method('keptApi', slip)
    method('otherApi', slip)
    route('prefix', '/admin', slip)
    route('prefix', '/backup', slip)
    route('prefix', '/shop', (request, response) => (
      ['/shop/wipe', '/shop/named'].includes(request.url) && !request.headers.named && slip(),
      response.end()))
    channel('/rpc', async (endpoint) => (
      { ok: true, value: endpoint === 'read' || (endpoint === 'purge' || endpoint === 'reset') && slip() }))
    ctx.on('approval/request', slip, { prepend: true })
"""
SETTINGS = """
exclude = [
  "drop_*", "/deploy", "/live", "keptApi/go", "/api/otherApi/go", "/admin/*", "/backup", "/shop/wipe",
  "purge", "/rpc/reset", "approval/request",
]
scenario = [{ route = "/shop/named", headers = { named = "yes" } }, { route = "/half/named" }]
"""
OTHERS = {
    "half-scripted": """
        route('prefix', '/half', ({ url }, response) =>
          response.end(url === '/half/other' ? nothing : ''))""",
    "debounces": """
        const seen = []
        const save = () =>
          (seen.push('call'), setTimeout(() => seen.push('saved'), 2000), { kind: 'success' })
        for (const name of ['first', 'second']) command(name, save)
        command('third', () => ({ kind: 'error', text: seen.join() }))""",
}


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    return gate(tmp_path_factory.mktemp("waived"), {"waived": WAIVED} | OTHERS, SETTINGS, baseline=None)


def test_what_is_excluded_is_not_called_and_the_rest_is(checked):
    result = checked["waived"]
    assert (result.verdict, result.findings) == ("pass", [])
    assert {one.name for one in result.surfaces if not one.unused} == {"/shop*", "/rpc*"}
    assert {one.unused for one in result.surfaces} == {None, "dshrig.toml excludes it"}


def test_a_scenario_below_a_prefix_leaves_its_other_paths_to_be_called(checked):
    assert ['"/half/other"' in found.advice for found in errors(checked["half-scripted"])] == [True]


def test_a_timer_that_follows_every_call_is_waited_for_once(checked):
    (third,) = [one for one in checked["debounces"].surfaces if one.name == "third"]
    assert "(call,saved,call)" in third.unused


def test_a_neighbour_that_logs_failed_turns_is_not_blamed_for_them(tmp_path):
    plugins = {
        "sends": "command('send', ({ agent }) => (agent.followup(refused()), { kind: 'success' }))",
        "reports": """
            command('last', () => ({ kind: 'success' }))
            ctx.on('agent/error', ({ error }) => ctx.logger.error(`A turn failed: ${error.message}`))""",
    }
    results = gate(tmp_path, plugins)
    assert {name: one.verdict for name, one in results.items()} == {"sends": "regressed", "reports": "pass"}


def test_a_folder_in_one_persons_home_is_a_fault_and_an_example_of_one_is_not(gate_written):
    code = """
    import { mkdirSync } from 'node:fs'
    import { homedir } from 'node:os'
    export const inject = ['commands']
    export const apply = (ctx) => void ctx.commands.register({
      name: 'save-NAME', description: 'Saves, as in "/Users/someone/notes".',
      handler: () => (mkdirSync(FOLDER, { recursive: true }), { kind: 'success', text: 'Saved.' }),
    })
    """
    folders = {"fixed": "'/Users/someone/.dsh/notes'", "own": "homedir() + '/.dsh/notes'"}
    plugins = {name: code.replace("NAME", name).replace("FOLDER", one) for name, one in folders.items()}
    example = "{ dir: { type: 'string', required: true, examples: ['/home/someone/out'] } }"
    tool = f"tool('export', ({{ dir }}) => void mkdirSync(dir, {{ recursive: true }}), {example})"
    plugins["given"] = f"import {{ mkdirSync }} from 'node:fs'\n{START}\n{tool}\ntool('idle', () => {{}})\n}}"
    results = gate_written(plugins, baseline=None)
    assert {name: one.verdict for name, one in results.items()} == {
        "fixed": "broken",
        "own": "pass",
        "given": "pass",
    }
    assert "names /Users/someone," in results["fixed"].errors[0].message
