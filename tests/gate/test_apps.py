"""Each plugin is judged in the app that it is made for, on real hosts."""

import json

import pytest

from dshrig.gate.request import Request
from dshrig.gate.run import run_gate

pytestmark = pytest.mark.real_host

HEADLESS = """
export const inject = ['headlessStartup', 'systemPrompt', 'settings']
export function apply(ctx) {
  %s
  ctx.systemPrompt.section({ name: import.meta.url, order: 5000, text: `Task: ${ctx.headlessStartup.task}` })
}"""
ACP_SERVER = """
import { createInterface } from 'node:readline'
export const inject = ['agents', 'settings']
export function apply(ctx) {
  const answers = {
    initialize: () => ({ protocolVersion: 1 }),
    'session/new': () => ({ sessionId: 'one' }),
    'session/prompt': () => (%s, { stopReason: 'end_turn' }),
  }
  const lines = createInterface(process.stdin).on('line', (line) => {
    const { id, method } = JSON.parse(line)
    const answer = {}
    try { answer.result = answers[method]() } catch (error) { answer.error = { message: error.message } }
    process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', id, ...answer })}\\n`)
  })
  ctx.effect(() => () => lines.close())
}"""
WAITS = "export const inject = ['noSuchService']; export function apply() { process.stdin.read() }"
REMOVED = "ctx.settings.get('locale')"


def plugin(root, name, code, row=None, **manifest):
    folder = root / name
    folder.mkdir(parents=True)
    manifest |= {"name": name, "version": "1.0.0", "type": "module", "main": "index.js"}
    files = {
        "package.json": json.dumps(manifest | {"dsh": {"bundle": {"patch": "./cordis.patch.yml"}}}),
        "cordis.patch.yml": f"- insert: [{{id: {row or name}, name: {name}}}]",
        "index.js": code,
    }
    for file, text in files.items():
        (folder / file).write_text(text, "utf-8")
    return str(folder)


def gate(*plugins, **request):
    report = run_gate(Request(plugins=plugins, baseline="0.1.2-rc.1", target="0.2.1-rc.2", **request))
    return {result.name: result for result in report.plugins}, report.notes


def test_plugins_of_several_apps_are_judged_in_one_run(tmp_path):
    peer = {"@deepseek-ai/dsh-headless": "*"}
    results, notes = gate(
        plugin(tmp_path, "declares", HEADLESS % "", peerDependencies=peer),
        plugin(tmp_path, "only-injects", HEADLESS % ""),
        plugin(tmp_path, "breaks", HEADLESS % REMOVED),
        plugin(tmp_path, "for-acp", "export const inject = ['acpAppStartup']; export function apply() {}"),
        plugin(tmp_path, "for-none", WAITS),
        plugin(tmp_path, "takes-a-row", "export function apply() {}", row="webserver"),
        plugin(tmp_path, "asks-for-tty", "export function apply() { process.stdin.isTTY }"),
        "sample:healthy",
    )
    assert {name: result.verdict for name, result in results.items()} == {
        **dict.fromkeys(
            ("declares", "only-injects", "for-acp", "asks-for-tty", "dshrig-sample-healthy"), "pass"
        ),
        **dict.fromkeys(("for-none", "takes-a-row"), "broken"),
        "breaks": "regressed",
    }
    assert [note for note in notes if " ran in " in note] == [
        *(f"{name} ran in the headless app." for name in ("declares", "only-injects", "breaks")),
        "for-acp ran in the acp app.",
    ]


@pytest.mark.parametrize(("code", "verdict"), [("0", "pass"), (REMOVED, "regressed")])
def test_a_plugin_that_is_an_app_is_spoken_to_on_its_standard_input(tmp_path, code, verdict):
    results, notes = gate(plugin(tmp_path, "server", ACP_SERVER % code, row="webserver"))
    assert results["server"].verdict == verdict
    assert [(use.kind, use.unused is None) for use in results["server"].surfaces] == [
        ("standard input", verdict == "pass")
    ]
    assert "server ran in the base app." in notes


def test_a_profile_boots_as_itself_and_needs_a_host_that_has_its_app(tmp_path):
    def profile(app):
        folder = tmp_path / "profiles" / app
        folder.mkdir(parents=True)
        bundles = ["@deepseek-ai/dsh-base", f"@deepseek-ai/dsh-{app}"]
        (folder / "package.json").write_text(json.dumps({"dsh": {"profile": {"bundles": bundles}}}), "utf-8")
        return str(folder)

    unattended = plugin(tmp_path, "unattended", HEADLESS % "")
    results, notes = gate(unattended, profile=profile("headless"))
    assert (results["unattended"].verdict, notes) == ("pass", ["The profile ran in the headless app."])
    results, _ = gate(unattended, profile=profile("lost-app"))
    assert results["unattended"].verdict == "unknown"
    assert "has no lost app" in results["unattended"].reason
