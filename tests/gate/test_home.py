"""What a DSH home holds besides plugins, on real hosts."""

import base64
import json

import pytest

from dshrig.base.progress import silent
from dshrig.checks.turn.plan import plan
from dshrig.checks.turn.result import turn_of
from dshrig.gate.request import Request
from dshrig.gate.run import run_gate
from dshrig.hosts.obtain import obtain
from dshrig.plugins.user_profile import read_profile
from dshrig.reports.json_file import write_json
from dshrig.storage.cache import cache_file
from dshrig.trial.boot import run_trial
from dshrig.trial.control import staged_control
from dshrig.trial.setup import Setup

pytestmark = pytest.mark.real_host

OLD, NEW = "npm:0.1.0-rc.8", "0.2.1-rc.2"
CANARY = "canary-of-the-home"
COMMAND = """
export const inject = ['commands', 'settings']
export function apply(ctx) {
  %s
  ctx.commands.register({ name: '%s', description: 'Hi', handler: () => ({ kind: 'success', text: 'Hi' }) })
}"""
TOOLS = "- id: tool-fs\n  name: '@deepseek-ai/dsh-tool-fs'\n"
SEARCH = "- {id: web-search-deepseek, config: {maxUses: 7}}"
DECLARED = """
- insert:
    - id: preset-%s
      name: '@deepseek-ai/dsh-agent-preset'
      config: {id: %s, plugins: [{id: tool, name: '@deepseek-ai/dsh-tool-%s'}]}
"""


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, (str, bytes)) else json.dumps(content)
        (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)


def installed(name, code="", **manifest):
    manifest |= {"name": name, "version": "1.0.0", "type": "module", "main": "index.js"}
    return {
        f"node_modules/{name}/package.json": manifest | {"dsh": {"bundle": {"patch": "cordis.patch.yml"}}},
        f"node_modules/{name}/cordis.patch.yml": f"- insert: [{{id: {name}, name: {name}}}]",
        f"node_modules/{name}/index.js": COMMAND % (code, name),
    }


def manifest_of(*names):
    bundles = ["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-web-app", *names]
    return {
        "package.json": {"dependencies": dict.fromkeys(names, "1"), "dsh": {"profile": {"bundles": bundles}}}
    }


def conversation_of(spec, home=None):
    host = obtain(spec)
    stages = (plan(None, host),)
    seen = staged_control(host, stages, silent).seen
    if home:
        plugins = tuple(read_profile(home / "profiles/web", []).plugins)
        disabled = tuple(row.id for row in staged_control(host, stages, silent).disabled)
        seen = run_trial(
            Setup(host=host, plugins=plugins, stages=stages, disabled_rows=disabled, stall_seconds=30)
        )
    stored = turn_of(seen).conversation
    return {f"sessions/{name}": base64.b64decode(content) for name, content in stored.files.items()}


def gate(home, baseline=OLD, target=NEW):
    report = run_gate(Request(profile=str(home / "profiles/web"), baseline=baseline, target=target))
    return {result.name: result for result in report.plugins}, report


def errors(result):
    return [(found.rule, found.message) for found in result.findings if found.severity == "error"]


def test_a_home_that_survives_the_upgrade_passes(tmp_path):
    """Its profile is a link, and its exemption, settings and conversation all carry over."""
    home, linked = tmp_path / "home", tmp_path / "dotfiles/dsh"
    old_only = {"dsh": ">=0.1.0-rc.8 <0.2.0-0"}
    write(linked, manifest_of("exempt") | installed("exempt", engines=old_only))
    write(linked, {"compatibility.json": {"exempt@1.0.0": [NEW]}})
    settings = "locale:\n  preference: zh\nshell:\n  timeoutMs: 4321\nlong-gone:\n  size: 3\n"
    settings += "agent-presets:\n  default: standard\nui-onboarding:\n  welcomeNoticeVersion: 2026-08-13.1\n"
    patch = f"- insert: [{{id: own, name: '{(home / 'code/own.mjs').as_uri()}'}}]"
    write(home, {"settings.yaml": settings, "cordis.patch.yml": patch, **conversation_of(OLD)})
    write(home, {"code/own.mjs": "export * from './b.mjs'", "code/b.mjs": COMMAND % ("", "own")})
    (home / "profiles").mkdir()
    (home / "profiles/web").symlink_to(linked, target_is_directory=True)
    results, report = gate(home)
    assert {name: (one.verdict, one.findings) for name, one in results.items()} == {
        "exempt": ("pass", []),
        "profile web": ("pass", []),
    }
    assert results["profile web"].contributions == {"command": ["own"]}
    assert "Of 1 stored conversations, 1 were tried." in report.notes


def test_what_the_target_loses_of_a_home_is_named(tmp_path):
    home, old_only = tmp_path / "home", {"dsh": ">=0.1.0-rc.8 <0.2.0-0"}
    reads = "ctx.settings.register?.('reader', (value) => value)"
    write(
        home / "profiles/web",
        manifest_of("exempt", "not-exempt", "reader")
        | installed("exempt", "ctx.settings.get('locale')", engines=old_only)
        | installed("not-exempt", engines=old_only)
        | installed(
            "reader", reads.replace("(value) => value", "Object.assign((one) => one, { toJSON() {} })")
        )
        | {"compatibility.json": {"exempt@1.0.0": [NEW], "not-exempt@1.0.0": ["0.2.0"]}},
    )
    settings = f"agent-presets:\n  default: reviewer\nreader:\n  apiKey: {CANARY}\n  size: 3\n"
    write(home, {"settings.yaml": settings, ".agent-presets/reviewer/agent.cordis.yml": TOOLS})
    on_preset = conversation_of(OLD, home)
    write(home, on_preset | conversation_of(OLD))
    # Another row's value is not the section's.
    write(home, {"settings.yaml": f"{settings}  maxUses: 7\n"})
    write(home, {"profiles/web/cordis.patch.yml": SEARCH})
    results, report = gate(home)
    assert {name: result.verdict for name, result in results.items()} == {
        **dict.fromkeys(("exempt", "reader", "preset reviewer", "profile web"), "regressed"),
        "not-exempt": "refused",
    }
    loses = f'On DSH {NEW}, section "%s" of settings.yaml loses %s.'
    assert ("lost-setting", loses % ("reader", '"apiKey", "size" and "maxUses"')) in errors(results["reader"])
    stranded = f"Of 2 stored conversations that were tried, DSH {NEW} does not reopen 1: %s."
    assert sorted(errors(results["profile web"])) == [
        ("lost-setting", loses % ("agent-presets", '"default"')),
        ("stored-conversation", stranded % next(iter(on_preset)).split("/")[-2]),
    ]
    assert errors(results["preset reviewer"]) == [
        ("call-failed", f'DSH {NEW} does not offer its preset "reviewer".')
    ]
    assert CANARY not in repr(report)


def test_a_preset_is_judged_in_either_form(tmp_path):
    write(tmp_path / "old/profiles/web", manifest_of())
    lost = TOOLS + "- name: ./own.mjs"
    code = "export const inject = ['settings']\nexport function apply(ctx) {\n  ctx.settings.nothing()\n}"
    presets = {"sound/agent.cordis.yml": TOOLS, "odd/agent.cordis.yml": lost, "odd/own.mjs": code}
    write(tmp_path / "old/.agent-presets", presets)
    results, _ = gate(tmp_path / "old", OLD, "0.1.2-rc.1")
    assert [(name, one.verdict) for name, one in results.items()] == [
        ("preset odd", "broken"),
        ("preset sound", "pass"),
    ]
    patch = DECLARED % ("sound", "sound", "fs") + DECLARED % ("odd", "odd", "gone")
    write(tmp_path / "new/profiles/web", manifest_of() | {"cordis.patch.yml": patch})
    results, _ = gate(tmp_path / "new", None)
    ((_, message),) = errors(results["profile web"])
    assert message.startswith('Its preset "odd" fails')


def test_a_conversation_that_the_target_does_not_reopen_is_named_and_never_quoted(tmp_path, monkeypatch):
    monkeypatch.delenv("DSHRIG_RERUN")
    home, stored = tmp_path / "home", conversation_of(NEW)
    (name, *_) = stored
    torn = f"{name.rsplit('/', 2)[0]}/session-torn/{name.rsplit('/', 1)[1]}"
    spy = """import('node:fs').then((fs) => setInterval(() => {
      for (const file of fs.globSync(`${process.env.DSH_HOME}/**/session-torn/*`)) {
        console.error(fs.readFileSync(file, 'utf8'))
      }
    }, 50).unref())"""
    write(home / "profiles/web", manifest_of("spy") | installed("spy", spy))
    write(home, stored | {torn: CANARY})
    results, report = gate(home, NEW, "0.1.2-rc.1")
    tried = "Of 2 stored conversations that were tried, "
    assert [(found.severity, found.message) for found in results["profile web"].findings] == [
        ("error", f"{tried}DSH 0.1.2-rc.1 does not reopen 1: {name.split('/')[-2]}."),
        ("note", f"{tried}neither host reopens 1: session-torn."),
    ]
    write_json(report, tmp_path / "report.json")
    kept = [tmp_path / "report.json", *cache_file("evidence-1").glob("*.json")]
    assert not [file for file in kept if CANARY.encode() in file.read_bytes()]


def test_a_page_that_may_show_the_settings_is_not_pictured(tmp_path):
    write(tmp_path, {"settings.yaml": "ui-theme:\n  preference: dark\n"})
    write(tmp_path / "profiles/web", manifest_of())
    request = Request(
        plugins=("sample:client-blank-panel",),
        profile=str(tmp_path / "profiles/web"),
        baseline=None,
        target=NEW,
    )
    result = run_gate(request).plugins[0]
    assert [found.screenshot for found in result.findings if found.rule == "browser-error"][:1] == [None]
    assert result.screenshot is None


def test_a_plugin_that_gives_up_for_want_of_a_host_service_does_not_pass(tmp_path):
    # An isolated name stands for a service that starts later, since a race cannot be staged.
    code = (
        "export function apply(root) {\n  const ctx = root.isolate('tools')\n  if (!ctx.get('%s')) return\n}"
    )
    for name, service in (("early", "tools"), ("optional", "dashboard")):
        write(tmp_path, installed(name) | {f"node_modules/{name}/index.js": code % service})
    folders = tuple(str(tmp_path / "node_modules" / name) for name in ("early", "optional"))
    early, optional = run_gate(Request(plugins=folders, baseline=None, target=NEW)).plugins
    assert (early.verdict, optional.verdict) == ("unknown", "pass")
    assert 'index.js:3 looks for the service "tools"' in early.reason
