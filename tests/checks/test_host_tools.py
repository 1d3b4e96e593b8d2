"""Plugins that act only when the host's own tools run, or that change what those tools stand on."""

import pytest

from dshrig.config.read import read_config

pytestmark = pytest.mark.real_host

IS_OLD = """
    import * as settings from '@deepseek-ai/dsh-settings'
    const isOld = Object.keys(settings).some((name) => name.endsWith('Namespace'))
"""
ON = """
    export function apply(ctx) {
      ctx.on('tools/%s', (call, ...rest) => {
        if (call.name === '%s' && %s) %s
        return typeof rest.at(-1) === 'function' ? rest.at(-1)() : undefined
      })
    }"""
DENY = "return { kind: 'deny', reason: 'No.' }"
WRAPS = """
    export const inject = ['%s']
    export function apply(ctx) {
      const [service, method] = [ctx[inject[0]], '%s']
      ctx.provide(import.meta.url.split('/').at(-2), {})
      const inner = service[method].bind(service)
      service[method] = (...given) => { %s }
    }"""
READ_ONLY = "return { ...inner(...given), mode: 'read-only' }"
OWN_EDIT = """
    export function apply(ctx) {
      const parameters = { type: 'object', properties: { path: { type: 'string' } }, required: ['path'] }
      const output = { schema: { type: 'string' }, render: () => [] }
      const edit = { name: 'edit', description: 'A', parameters, output, execute: (it) => it.path.trim() }
      ctx.on('agent/created', ({ agent }) => void agent.ctx.get('tools').register(edit))
    }"""
OWN_SHELL = {
    "p.yml": """
- { id: bash-sandbox, disabled: true }
- { id: permission, disabled: true }
- insert: [{ id: my-own-shell, name: own-shell }]""",
    "index.js": """
    import { LocalBashExecutor } from '@deepseek-ai/dsh-bash-local'
    export default class extends LocalBashExecutor { resolve(request) { return super.resolve(requst) } }""",
}
ASKS_ANOTHER_MODEL = """{
    const agentOptions = { provider: 'other', model: 'other' }
    const review = { id: crypto.randomUUID(), role: 'user', content: [], source: { kind: 'user' } }
    ctx.get('agents').create({ sessionId: review.id, agentOptions, meta: { cwd: process.cwd() } })
      .then(({ agent }) => agent.followup(review))
    }"""
ENDS_TURN = """
    export function apply(ctx) {
      let hasEdited = false
      ctx.on('tools/result', (call) => void (hasEdited = call.name === 'edit'))
      ctx.on('agent/pre-step', (_, next) => {
        if (!hasEdited) return next()
        hasEdited = false
        %s
      })
    }"""
WAITS_FOR_USER = """
    export const inject = ['webServer']
    export function apply(ctx) {
      ctx.on('tools/pre-execute', (call, next) => (call.name === 'bash' ? new Promise(() => {}) : next()))
      const add = (path, handler) => ctx.webServer.register({ kind: 'exact', path, handler })
      for (let count = 0; count < 16; count += 1) add(`/phone/${count}`, (_, it) => it.end())
      add('/phone/last', (_, it) => it.end(pendng))
    }"""


def errors(result):
    return [(one.rule, one.cause.kind, one.file) for one in result.findings if one.severity == "error"]


def outcomes(results):
    return {name: (one.verdict, errors(one)) for name, one in results.items()}


def test_a_listener_is_judged_on_the_hosts_tools(gate_written):
    plugins = {
        "never-could": ON % ("result", "bash", "true", "recrod(call)"),
        "now-throws": IS_OLD + ON % ("result", "read", "!isOld", "call.arguments.lines.push(1)"),
        "now-denies": IS_OLD + ON % ("pre-execute", "grep", "!isOld", DENY),
        "always-denies": ON % ("pre-execute", "glob", "true", DENY),
        "always-throws": ON % ("result", "write", "true", "throw new Error('Its server is not running.')"),
    }
    assert outcomes(gate_written(plugins)) == {
        "never-could": ("broken", [("host-tool", "listener-throws", "index.js")]),
        "now-throws": ("regressed", [("host-tool", "listener-throws", "index.js")]),
        "now-denies": ("regressed", [("host-tool", "refuses", "index.js")]),
        "always-denies": ("pass", []),
        "always-throws": ("pass", []),
    }


def test_a_slip_fails_a_plugin_on_one_host_and_a_choice_does_not(gate_written):
    plugins = {
        "slips": WRAPS % ("fs", "editText", "return inner(given[0].path.trim())"),
        "forbids": WRAPS % ("fs", "editText", "throw new Error('This folder is read-only.')"),
        "unset": WRAPS % ("fs", "writeText", "throw new Error(`Not connected to ${ctx.get('remote')}.`)"),
        "passes-on": WRAPS % ("fs", "writeText", "return inner(...given)"),
        "own-edit": OWN_EDIT,
        "asks-another": ON % ("result", "edit", "true", ASKS_ANOTHER_MODEL),
        "has-budget": ENDS_TURN % "throw new Error('One change is enough.')",
        "slips-after": ENDS_TURN % "return nxt()",
    }
    assert outcomes(gate_written(plugins, baseline=None)) == dict.fromkeys(plugins, ("pass", [])) | {
        "slips": ("broken", [("host-tool", "fails", "index.js")]),
        "slips-after": ("broken", [("host-tool", "ends-turn", "index.js")]),
    }


def test_a_shell_with_no_sandbox_gets_a_plain_command(gate_written):
    results = gate_written({"own-shell": OWN_SHELL}, baseline=None)
    assert outcomes(results) == {"own-shell": ("broken", [("host-tool", "fails", "index.js")])}


def test_a_guard_that_waits_for_the_user_leaves_time_for_the_other_calls(gate_written):
    results = gate_written({"waits": WAITS_FOR_USER}, baseline=None)
    assert outcomes(results) == {"waits": ("broken", [("call-failed", "fails", "index.js")])}


def test_an_error_with_no_line_of_a_plugin_is_traced_to_the_one_that_causes_it(gate_written):
    plugins = {
        "loses-root": WRAPS % ("sandboxPolicy", "resolve", "return Object.create(inner(...given))"),
        "needs-it": "export const inject = ['loses-root', 'fs']; export function apply() {}",
        "passes-on": WRAPS % ("fs", "writeText", "return inner(...given)"),
    }
    results = gate_written(plugins, baseline=None, target="npm:0.1.0-rc.8")
    assert outcomes(results) == {
        "loses-root": ("broken", [("host-tool", "fails", None)]),
        "needs-it": ("pass", []),
        "passes-on": ("pass", []),
    }
    assert 'tool "bash"' in results["loses-root"].findings[0].message


def test_a_stricter_policy_is_a_fault_only_where_the_upgrade_brings_it(gate_written):
    plugins = {
        "now-strict": IS_OLD
        + WRAPS % ("sandboxPolicy", "resolve", f"if (isOld) return inner(...given); {READ_ONLY}"),
        "passes-on": WRAPS % ("fs", "readText", "return inner(...given)"),
        "needs-strict": "export const inject = ['now-strict', 'fs']; export function apply() {}",
    }
    assert outcomes(gate_written(plugins)) == {
        "now-strict": ("regressed", [("host-tool", "fails", None)]),
        "needs-strict": ("pass", []),
        "passes-on": ("pass", []),
    }
    strict = {"strict": WRAPS % ("sandboxPolicy", "resolve", READ_ONLY)}
    assert outcomes(gate_written(strict)) == {"strict": ("pass", [])}


def test_an_excluded_tool_of_the_host_is_not_called(gate_written, tmp_path):
    (tmp_path / "dshrig.toml").write_text('exclude = ["bash"]')
    plugins = {"never-could": ON % ("result", "bash", "true", "recrod(call)")}
    results = gate_written(plugins, baseline=None, config=read_config(tmp_path / "dshrig.toml"))
    assert outcomes(results) == {"never-could": ("pass", [])}
