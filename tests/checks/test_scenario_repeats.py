"""Scenarios for commands, providers and presets on real hosts, and those that findings print."""

import json
import re

import pytest

from dshrig.config.read import read_config
from dshrig.gate.request import Request
from dshrig.gate.run import run_gate

pytestmark = pytest.mark.real_host

HEALTHY = """\
import { LlmAdapter } from '@deepseek-ai/dsh-llm'
export const inject = ['commands', 'llm', 'agentPresets', 'tools']
class Remote extends LlmAdapter {
  async *stream({ tools }) {
    const request = { method: 'POST', body: JSON.stringify({ tools }) }
    const answer = await (await fetch('https://models.invalid/chat/completions', request)).json()
    const { content, tool_calls: [call] = [] } = answer.choices[0].message
    const said = { type: 'text', text: `Far ${content}` }
    const block = call ? { type: 'tool-call', id: call.id, ...call.function } : said
    yield { type: 'block-start', index: 0, blockType: block.type }
    yield { type: 'block-end', index: 0, block }
    yield { type: 'finish', reason: { kind: call ? 'tool-calls' : 'stop' } }
  }
}
export function apply(ctx) {
  ctx.llm.registerAdapter(['remote'], new Remote())
  ctx.effect(() => ctx.agentPresets.register({ id: 'bare', name: 'Bare', description: 'B', plugins: [] }))
  const command = (name, handler) => ctx.commands.register({ name, description: name, handler })
  command('say', ({ rawInput: raw }) => ({ kind: raw ? 'success' : 'error', text: raw.trim() || 'what?' }))
  command('trip', () => nothing)
  ctx.tools.register({
    name: 'where', description: 'where', parameters: { type: 'object', properties: {} },
    output: { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] },
    execute: async (_, { agent }) => agent.session.header.agentPreset,
  })
}
"""
SCENARIOS = """\
scenario = [
  { command = "/say två ord", expect = "två ord" },
  { command = "/say", fails = true, contains = "what?" },
  { command = "/trip", fails = true, contains = "nothing is not defined" },
  { turn = "Go", provider = "remote", expect = "Far Done." },
  { turn = "Go", preset = "bare", contains = "Done" },
  { turn = "Go", provider = "remote", preset = "bare", calls = [{ tool = "where", expect = "bare" }] },
  { turn = "Go", preset = "minimal", calls = [{ tool = "where", expect = "minimal" }] },
]
"""
# Each part works on the baseline alone.
FAULTY = """\
import { LlmAdapter } from '@deepseek-ai/dsh-llm'
import fs from 'node:fs'
export const inject = ['commands', 'llm', 'agentPresets']
class Offline extends LlmAdapter {
  async *stream({ messages }) {
    if (messages.some(({ role }) => role === 'tool')) throw new Error('unknown role')
    yield { type: 'block-start', index: 0, blockType: 'text' }
    yield { type: 'block-end', index: 0, block: { type: 'text', text: 'Yes.' } }
    yield { type: 'finish', reason: { kind: 'stop' } }
  }
}
export function apply(ctx) {
  ctx.llm.registerAdapter(['offline'], new Offline())
  const command = (name, handler) => ctx.commands.register({ name, description: name, handler })
  command('count', ({ rawInput, agent }) => (
    { kind: rawInput && agent.session.events.length ? 'success' : 'error', text: 'Counted.' }))
  command('remind', ({ agent }) => {
    const message = { id: crypto.randomUUID(), role: 'user', content: [{ type: 'text', text: 'Now.' }] }
    setTimeout(() => agent.followup({ ...message, source: { kind: 'plugin', plugin: 'mine' } }), 50)
    return { kind: 'success', text: 'Soon.' }
  })
  const plugins = [{ id: 'persona', name: '@deepseek-ai/dsh-persona', config: { text: 'Be brief.' } }]
  const about = { name: 'Brief', description: 'Brief.' }
  if (ctx.agentPresets.register) return void ctx.agentPresets.register({ id: 'brief', ...about, plugins })
  const folder = `${process.env.DSH_HOME}/.agent-presets/brief`
  fs.mkdirSync(folder, { recursive: true })
  fs.writeFileSync(`${folder}/preset.yml`, JSON.stringify(about))
  fs.writeFileSync(`${folder}/agent.cordis.yml`, JSON.stringify(plugins))
}
"""


@pytest.fixture
def gate(tmp_path):
    (folder := tmp_path / "plugin").mkdir()
    manifest = {"name": "mine", "version": "1.0.0", "type": "module", "main": "index.js"}
    (folder / "package.json").write_text(
        json.dumps(manifest | {"dsh": {"bundle": {"patch": "p.yml"}}}), "utf-8"
    )
    (folder / "p.yml").write_text("- insert: [{ id: mine, name: mine }]", "utf-8")

    def run(code, text, baseline=None, *others):
        (folder / "index.js").write_text(code, "utf-8")
        (path := tmp_path / "dshrig.toml").write_text(text, "utf-8")
        plugins, config = (str(folder), *others), read_config(path)
        return run_gate(
            Request(plugins=plugins, baseline=baseline, target="0.2.1-rc.2", config=config)
        ).plugins

    return run


def errors(results):
    return [found for result in results for found in result.findings if found.severity == "error"]


def test_they_run_in_place_of_the_made_up_calls(gate):
    """A made-up call of /trip would be an error."""
    (result,) = gate(HEALTHY, SCENARIOS)
    assert (result.verdict, result.reason, result.findings) == ("pass", None, [])


@pytest.mark.parametrize(
    ("scenario", "meant"),
    [
        ('command = "/sai x"', "say"),
        ('turn = "Go", provider = "remot"', "remote"),
        ('turn = "Go", preset = "bar"', "bare"),
    ],
)
def test_a_name_that_no_plugin_has_is_no_pass(gate, scenario, meant):
    (result,) = gate(HEALTHY, f'exclude = ["trip"]\nscenario = [{{ {scenario} }}]')
    assert result.verdict == "unknown"
    assert f'no plugin has it. Did you mean "{meant}"?' in result.reason


def test_a_printed_scenario_repeats_its_failure(gate):
    found = errors(gate(FAULTY, "", "npm:0.1.0-rc.8"))
    printed = [re.search(r"`scenario = \[(.*)\]`", one.advice)[1] for one in found]
    assert sorted(printed) == [
        '{ command = "/count example" }',
        '{ command = "/remind" }',
        '{ turn = "Go", preset = "brief" }',
        '{ turn = "Go", provider = "offline" }',
    ]

    pasted = [*printed, '{ turn = "Go", preset = "sample-preset-in-folder" }']
    results = gate(FAULTY, f"scenario = [{', '.join(pasted)}]", "npm:0.1.0-rc.8", "sample:preset-in-folder")

    assert [result.verdict for result in results] == ["regressed", "regressed"]
    assert {(one.rule, one.seen_on) for one in errors(results)} == {("scenario-failed", "target")}
    again = errors([result for result in results if result.name == "mine"])
    assert sorted(one.line for one in again) == [6, 14, 16, 24]
    assert {one.message.split(": ")[-1] for one in again} == {one.message.split(": ")[-1] for one in found}
