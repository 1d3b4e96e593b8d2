"""A whole profile, laid out as `dsh plugin add` leaves it, on real hosts."""

import json

import pytest

from dshrig.gate import runner
from dshrig.gate.request import Request
from dshrig.gate.run import run_gate
from dshrig.reports.json_file import write_json
from dshrig_fixtures.samples import sample

pytestmark = pytest.mark.real_host

CANARY = "canaryvalue"
PATCH = f"""
- id: witness
  config:
    authMode: oauth
    auth: {{ type: basic, password: {CANARY} }}
    apiKey: {CANARY}
    apiKeyEnv: DEEPSEEK_API_KEY
    maxTokens: 4096
    hotkey: ctrl+k
    model: deepseek-v4-flash
    root: /srv/笔记
    sum: !!js 40 + 2
    headers: !!js "({{ 'X-Own': '{CANARY}' }})"
- id: sample-apply-throws
  disabled: true
- id: system-prompt
  config:
    persona: Be brief.
- insert:
    - id: local
      name: ./local/main.mjs
"""


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def user(tmp_path, monkeypatch, request):
    user = tmp_path / "用户 folder"
    profile, linked = user / "dsh/profiles/web", user / "witness"
    bundle = {"bundle": {"patch": "./cordis.patch.yml"}}
    manifest = {"name": "witness", "version": "0.3.1", "type": "module", "dsh": bundle}
    write(
        linked,
        {
            "package.json": manifest | {"dependencies": {"library": "*"}},
            "cordis.patch.yml": "- insert: [{id: witness, name: witness}]",
            "index.js": request.path.with_name("profile_witness.mjs").read_text("utf-8"),
            "node_modules/library/package.json": {"name": "library", "version": "1.0.0"},
            ".env": f"KEY={CANARY}",
        },
    )
    dependencies = {"witness": f"link:{linked}"}
    for name in ("healthy", "apply-throws"):
        dependencies[f"dshrig-sample-{name}"] = "*"
        files = {file.name: file.read_text("utf-8") for file in sample(name).iterdir()}
        write(profile / f"node_modules/dshrig-sample-{name}", files)
    (profile / "node_modules/witness").symlink_to(linked, target_is_directory=True)
    bundles = ["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-web-app", *dependencies]
    write(
        profile,
        {
            "package.json": {"dependencies": dependencies, "dsh": {"profile": {"bundles": bundles}}},
            "cordis.patch.yml": PATCH,
            "local/main.mjs": "export { apply } from './apply.mjs'",
            "local/apply.mjs": "export function apply() { console.log('local module ran') }",
            ".env": f"KEY={CANARY}",
        },
    )
    write(user / "dsh", {".env": f"KEY={CANARY}", ".credentials.yaml": f"DEEPSEEK_API_KEY: {CANARY}"})
    monkeypatch.setenv("DSH_HOME", str(user / "dsh"))
    monkeypatch.setenv("DEEPSEEK_API_KEY", CANARY)
    return user


def test_a_profile_runs_with_its_settings_and_without_its_secrets(user, tmp_path, monkeypatch):
    outputs, run_trial = [], runner.run_trial

    def recording(setup):
        seen = run_trial(setup)
        outputs.append(seen.output)
        return seen

    monkeypatch.setattr(runner, "run_trial", recording)
    before = snapshot(user)
    report = run_gate(Request(profile="web", baseline="0.1.2-rc.1", target="0.2.1-rc.2"))

    assert [(plugin.name, plugin.version, plugin.verdict) for plugin in report.plugins] == [
        ("witness", "0.3.1", "pass"),
        ("dshrig-sample-healthy", "1.0.0", "pass"),
        ("dshrig-sample-apply-throws", "1.0.0", "pass"),
        ("profile web", "", "regressed"),
    ]
    # The target no longer has the setting `persona`, and the local module prints.
    assert [(found.rule, found.file, found.line) for found in report.plugins[-1].findings] == [
        (
            "invalid-config",
            "profiles/web/cordis.patch.yml",
            PATCH.splitlines().index("    persona: Be brief.") + 1,
        ),
        ("stdout-write", "local/apply.mjs", 1),
    ]
    assert len(outputs) >= 2
    assert CANARY not in "".join(outputs)
    for output in outputs[:2]:
        assert "local module ran" in output
        (line,) = (line for line in output.splitlines() if line.startswith("witness "))
        assert json.loads(line.removeprefix("witness ")) == {
            "config": {
                "authMode": "oauth",
                "auth": {"type": "basic", "password": "a" * len(CANARY)},
                "apiKey": "a" * len(CANARY),
                "apiKeyEnv": "DEEPSEEK_API_KEY",
                "maxTokens": 4096,
                "hotkey": "ctrl+k",
                "model": "deepseek-v4-flash",
                "root": "/srv/笔记",
                "sum": 42,
                "headers": {"X-Own": "a" * len(CANARY)},
            },
            "hostRowApplied": True,
            "canaries": [],
        }
    write_json(report, tmp_path / "report.json")
    assert CANARY not in (tmp_path / "report.json").read_text("utf-8")
    assert snapshot(user) == before
