"""What is a plugin's fault, and what is not, where the trials on two hosts show the same."""

import os

import pytest

from dshrig.config.read import read_config

pytestmark = pytest.mark.real_host

FETCHES = """
    export const inject = ['webServer']
    const handler = (_, it) => fetch('https://example.invalid').catch(() => {}).then(() => it.end())
    const path = `/${import.meta.url.split('/').at(-2)}`
    const addRoute = (ctx) => ctx.webServer.register({ kind: 'exact', path: path, handler })
"""
BEFORE_A_CALL = FETCHES + "export function apply(ctx) { addRoute(ctx); ctx.on('tools/pre-execute', %s) }"
COUNTS = "export function apply(ctx) { let count = 0; ctx.on('session/event', () => { count += %s }) }"
WAITS = "export const inject = ['workbench']; export function apply() {}"
RUNS = """
    import { execFile } from 'node:child_process'
    export function apply() { execFile('%s', () => {}) }"""
ADDS = """
    const SOURCE = %s
    export function apply(ctx) {
      ctx.on('agent/pre-step', async (_, next) => {
        const step = await next()
        if (!process.env.NOTES) return step
        const note = { id: crypto.randomUUID(), role: 'user', content: [], source: SOURCE }
        return { ...step, messages: [...step.messages, note] }
      })
    }"""
ASKS_A_MODEL = """
    const question = () => ({ role: 'user', content: [], source: { kind: 'plugin', plugin: 'asks' } })
    const ask = (ctx, messages) => ctx.get('llm').stream({ messages })
    export function apply(ctx) {
      ctx.on('agent/pre-step', ({ messages }, next) => {
        if (messages.length > 99) ask(ctx, [question()])
        return next()
      })
    }"""
MOVES = """
- id: webserver
  config: { host: 127.0.0.1, port: !!js "%s" }
"""
TOOL = """
    export const inject = ['tools']
    export function apply(ctx) {
      const output = { schema: { type: 'object' }, render: () => [] }
      const name = import.meta.url.split('/').at(-2)
      const [parameters, execute] = [%s, async (given) => (%s)]
      ctx.tools.register({ name, description: 'Looks.', parameters, output, execute })
    }"""
IMAGE = "{ type: 'object', required: ['path'], properties: { path: { type: 'string', description: '%s' } } }"
LOOKS = "given.path.endsWith('.png') ? { ok: true } : { ok: false, error: 'No picture.' }"
SKILL = """
    export const inject = ['skills']
    export function apply(ctx) {
      const name = import.meta.url.split('/').at(-2)
      ctx.skills.register({ name, description: 'Helps.', content: 'Help.', %s })
    }"""
STARTS_EXE = """
    import { spawn } from 'node:child_process'
    export function apply() { spawn(`${import.meta.dirname}/pet.exe`) }"""
CARD = """
    window.__ModuleLoader__.load({ id: '%s', factory: () => ({ inject: ['slots'], apply(ctx) {
      const add = (more) => ctx.slots.register({ name: 'settings.section', ...more }, () => null)
      ctx.slots.inject('settings.section', () => { try { return add({}) } catch { return %s } })
    } }) })"""

ON_FAILURE = """
    export function apply(ctx) {
      ctx.on('%s', ({ agent }, next) => { %s })
    }"""
FINDS_PROFILE = """
    import { readFileSync } from 'node:fs'
    export function apply() { readFileSync(`${process.env.DSH_HOME}/profiles/web/package.json`) }"""

ROUTE = """
    export const inject = ['webServer']
    export async function apply(ctx) {
      await new Promise((resolve) => setTimeout(resolve, %d))
      const handler = (_, it) => it.setHeader('content-type', 'application/json').end(JSON.stringify(%s))
      ctx.webServer.register({ kind: 'exact', path: `/${import.meta.url.split('/').at(-2)}`, handler })
    }"""
RELAYS = """
    export const inject = ['webServer']
    export function apply({ webServer }) {
      const register = webServer.register.bind(webServer)
      register({ kind: 'exact', path: '/relays', handler: (_, it) => it.end() })
      webServer.register = (route) => register({ ...route })
    }"""
FRONT_PAGE = """
    export const inject = ['webServer']
    const handler = (_, it) => it.writeHead(401, { 'content-type': 'text/html' }).end('<input type=%s>')
    export function apply(ctx) { ctx.webServer.register({ kind: 'exact', path: '/', handler }) }"""

READS_LOG = """
    const nameOf = (id) => id + '.jsonl'
    export function apply(ctx) {
      ctx.provide(import.meta.url.split('/').at(-2), (store) => {
        if (%s) return store.read(nameOf('a'))
        else return ['sessions', 'session.jsonl.zstd']
      })
    }"""
THROWS_LATER = """
    import * as settings from '@deepseek-ai/dsh-settings'
    export const inject = ['webServer']
    const isOld = Object.keys(settings).some((name) => name.endsWith('Namespace'))
    const handler = (_, it) => it.writeHead(isOld ? 200 : %d, { 'content-type': 'application/json' })
      .end(JSON.stringify({ ok: false, error: 'No such item.' }))
    export function apply(ctx) {
      const path = `/${import.meta.url.split('/').at(-2)}`
      ctx.webServer.register({ kind: 'exact', path, handler })
      ctx.webServer.register({ kind: 'exact', path: `${path}/up`, handler: (_, it) => it.end() })
    }"""


def with_card(name, instead):
    dsh = {"bundle": {"patch": "p.yml"}, "client": {"platform": "web"}}
    exports = {".": "./index.js", "./client": "./client.js", "./package.json": "./package.json"}
    return {"client.js": CARD % (name, instead), "package.json": {"dsh": dsh, "exports": exports}}


PLUGINS = {
    "gives-shorthand": TOOL % ("{ path: { type: 'string' } }", "{}"),
    "says-no": TOOL % (IMAGE % "A file.", LOOKS),
    "looks-at-image": TOOL % (IMAGE % "An image file.", LOOKS),
    "sourceless-skill": SKILL % "",
    "whole-skill": SKILL % "source: 'bundled'",
    "never-inserted": {"p.yml": "- { id: mine, name: never-inserted }"},
    "patches-nothing": {"p.yml": "- { id: somebody-elses, config: { on: true } }"},
    "starts-exe": {"index.js": STARTS_EXE, "pet.exe": ""},
    "answers-nothing": BEFORE_A_CALL % "async () => {}",
    "forgets-answer": BEFORE_A_CALL % "async (_, next) => { await next() }",
    "passes-on": BEFORE_A_CALL % "(_, next) => next()",
    "never-counts": COUNTS % "ctx.agents.list().length",
    "counts": COUNTS % "ctx.get('agents').list().length",
    "lacks-peer": {"index.js": WAITS, "package.json": {"peerDependencies": {"dock": "*", "react": "*"}}},
    "misspells": {"index.js": WAITS, "package.json": {"peerDependencies": {"react": "*"}}},
    "runs-users-program": RUNS % "sample-in-home",
    "runs-systems-program": RUNS % "true",
    "adds-refused-note": ADDS % "{ kind: 'plugin', plugin: 'notes' }",
    "adds-users-note": ADDS % "{ kind: 'user' }",
    "moves-port": {"p.yml": MOVES % "(ctx.webStartup.port ?? 3080) + 1"},
    "asks-a-model": ASKS_A_MODEL,
    "finds-profile": FINDS_PROFILE,
    "walks-to-log": READS_LOG % "store.isDirectory()",
    "falls-back-to-log": READS_LOG % "store.read",
    "now-fails": THROWS_LATER % 500,
    "now-declines": THROWS_LATER % 404,
    "route-says-no": ROUTE % (0, "{ ok: false, error: 'No shell.' }"),
    "route-says-ill": ROUTE % (0, "{ ok: false, items: [] }"),
}


@pytest.fixture(scope="module")
def together(gate_written, tmp_path_factory):
    program = tmp_path_factory.mktemp("programs") / "sample-in-home"
    program.write_text("#!/bin/sh\n")
    program.chmod(0o755)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
        return gate_written(PLUGINS)


def errors(result):
    return [(one.rule, one.cause.kind, one.file) for one in result.findings if one.severity == "error"]


@pytest.mark.parametrize("name", ["answers-nothing", "forgets-answer"])
def test_a_listener_that_returns_nothing_is_named_whatever_else_was_denied(together, name):
    result = together[name]
    assert (result.verdict, errors(result)) == ("broken", [("turn-failed", "drops", "index.js")])


@pytest.mark.parametrize(
    ("name", "error"),
    [
        ("never-counts", ("turn-failed", "listener-throws", "index.js")),
        ("gives-shorthand", ("tool-schema", "no-object", "index.js")),
        ("sourceless-skill", ("call-failed", "fails", "index.js")),
        ("never-inserted", ("invalid-config", "not-inserted", "p.yml")),
    ],
)
def test_a_part_that_can_never_work_is_an_error(together, name, error):
    assert (together[name].verdict, errors(together[name])) == ("broken", [error])


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("says-no", "Nothing that it"),
        ("route-says-no", "Nothing that it"),
        ("patches-nothing", "no effect"),
        ("starts-exe", "program pet.exe"),
    ],
)
def test_what_was_not_seen_to_work_does_not_pass(together, name, reason):
    assert (together[name].verdict, errors(together[name])) == ("unknown", [])
    assert reason in together[name].reason


def test_an_entry_that_its_slot_rejects_is_an_error_unless_another_form_is_taken(gate_written):
    plugins = {"hides": with_card("hides", "() => {}"), "retries": with_card("retries", "add({ id: 'a' })")}
    results = gate_written(plugins, baseline=None)
    assert errors(results["hides"]) == [("browser-slot", "rejected", "client.js")]
    assert (results["retries"].verdict, results["retries"].findings) == ("pass", [])


def test_a_patch_whose_lost_row_is_accepted_passes(gate_written, tmp_path):
    plugins = {"patches-lost": {"p.yml": "- { id: tool-subagent-report, disabled: false }"}}
    assert errors(gate_written(plugins)["patches-lost"])
    (tmp_path / "dshrig.toml").write_text('accept = [{ rule = "invalid-config", reason = "Not needed." }]')
    results = gate_written(plugins, config=read_config(tmp_path / "dshrig.toml"))
    assert results["patches-lost"].verdict == "pass"


def test_a_listener_for_a_failed_request_gets_one(gate_written):
    slips = ON_FAILURE % ("agent/request-error", "return nxt()")
    logs = ON_FAILURE % ("agent/error", "ctx.logger.error(new Error(agent.id))")
    retries = ON_FAILURE % ("agent/request-error", "return { kind: 'retry' }")
    results = gate_written({"slips": slips, "logs": logs}) | gate_written({"retries": retries})
    assert errors(results["slips"]) == [("call-failed", "fails", "index.js")]
    for name in ("logs", "retries"):
        assert (results[name].verdict, [one.unused for one in results[name].surfaces]) == ("pass", [None])


def test_what_a_plugin_only_passes_on_is_not_its_own(gate_written):
    results = gate_written({"relays": RELAYS, "late": ROUTE % (300, "{}")})
    assert {name: (one.verdict, one.contributions) for name, one in results.items()} == {
        name: ("pass", {"route": [f"/{name}"]}) for name in ("relays", "late")
    }


@pytest.mark.parametrize(("field", "verdict"), [("password", "unknown"), ("text", "broken")])
def test_a_login_page_before_the_ui_is_no_fault(gate_written, field, verdict):
    front = with_card("front", "() => {}") | {"index.js": FRONT_PAGE % field}
    results = gate_written({"front": front, "card": with_card("card", "add({ id: 'a' })")}, baseline=None)
    assert (results["front"].verdict, results["card"].verdict) == (verdict, "pass")
    assert ("login page" in str(results["front"].reason)) == (verdict == "unknown")


def test_a_service_that_an_absent_peer_may_give_is_no_fault(together):
    assert (together["lacks-peer"].verdict, together["misspells"].verdict) == ("unknown", "broken")
    assert "may come from its peer dock." in together["lacks-peer"].reason


def test_a_program_that_the_user_has_out_of_a_trials_reach_is_noted(together):
    (note,) = together["runs-users-program"].findings
    assert (note.rule, note.cause.denied) == ("denied", (("process", "sample-in-home"),))
    assert together["runs-systems-program"].findings == []


def test_a_message_that_a_step_would_get_is_tried_though_no_step_got_it(together):
    result = together["adds-refused-note"]
    assert (result.verdict, errors(result)) == ("regressed", [("call-failed", "fails", "index.js")])


def test_a_call_that_said_no_and_now_fails_has_regressed(together):
    assert errors(together["now-fails"]) == [("call-failed", "fails", "index.js")]


def test_an_old_file_name_is_an_error_in_a_branch_that_is_no_fallback(together):
    assert errors(together["walks-to-log"]) == [("removed-file", "no-file", "index.js")]


@pytest.mark.parametrize(
    "name",
    [
        "passes-on",
        "counts",
        "adds-users-note",
        "asks-a-model",
        "moves-port",
        "looks-at-image",
        "whole-skill",
        "finds-profile",
        "falls-back-to-log",
        "now-declines",
        "route-says-ill",
    ],
)
def test_a_near_miss_passes(together, name):
    assert together[name].verdict == "pass"
