"""A plan for a home that the real `dsh` made, carried out with the real `dsh`, and undone."""

import json
import os
import shlex
import subprocess
import sys

import pytest

from dshrig.gate.request import Request
from dshrig.gate.run import run_gate
from dshrig.hosts.obtain import obtain
from dshrig.hosts.releases import Catalogue, Release
from dshrig.storage.cache import cache_dir
from dshrig.tools import toolchain
from dshrig.upgrade.run import run_plan
from dshrig_fixtures.samples import sample

pytestmark = [
    pytest.mark.real_host,
    pytest.mark.sweep,
    pytest.mark.skipif(sys.platform == "win32", reason="it pastes the commands into sh"),
]

BASELINE, TARGET = "npm:0.1.0-rc.8", "0.2.1-rc.2"
# For each package, the sample that each of its versions is made of. 1.0.0 is installed.
PACKAGES = {
    "moves": {"1.0.0": "removed-exports", "1.1.0": None, "1.2.0": "new-host-only", "1.3.0": "new-host-only"},
    "refused": {"1.0.0": "narrow-peer"},
    "provider": {"1.0.0": "provides-service"},
    "consumer": {"1.0.0": "needs-service"},
}
BREAKS = [("export const name", "import { CallId } from '@deepseek-ai/dsh-llm'\nexport const name")]
NEEDS_TARGET = [
    ("export const name", "export const inject = ['settings']\nexport const name"),
    ("let count", "ctx.settings.configure({ auto: false })\nlet count"),
]


@pytest.fixture(scope="module")
def hosts():
    return {spec: obtain(spec) for spec in (BASELINE, TARGET)}


def publish(registry, name, version, source, edits=(), **extra):
    if source is None:
        return registry.publish(name, version, {"README.md": "No plugin."})
    files = {file.name: file.read_text("utf-8") for file in sample(source).iterdir()}
    for old, new in ((f"dshrig-sample-{source}", name), *edits):
        files = {file: text.replace(old, new) for file, text in files.items()}
    fields = json.loads(files["package.json"])
    del fields["name"], fields["version"]
    return registry.publish(name, version, files, **fields, **extra)


@pytest.fixture
def paste(hosts, registry, tmp_path):
    folder = tmp_path / "bin"
    folder.mkdir()
    (pnpm,) = cache_dir().glob(f"tools/pnpm-{toolchain.PNPM_VERSION}/**/pnpm/bin/pnpm.mjs")

    def run(host, commands):
        for name, script in {"pnpm": pnpm, "dsh": hosts[host].entry}.items():
            (folder / name).write_text(
                f'#!/bin/sh\nexec {shlex.join(map(str, (toolchain.node(), script)))} "$@"\n'
            )
            (folder / name).chmod(0o755)
        environment = {
            "HOME": str(tmp_path / "user"),
            "PATH": os.pathsep.join([str(folder), os.defpath]),
            "pnpm_config_registry": registry.url,
            "pnpm_config_update_notifier": "false",
        }
        result = subprocess.run(
            ["sh", "-ec", "\n".join(commands)], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    return run


def snapshot(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def installed(profile):
    names = json.loads((profile / "package.json").read_bytes())["dsh"]["profile"]["bundles"][2:]
    return {
        name: json.loads((profile / "node_modules" / name / "package.json").read_bytes())["version"]
        for name in names
    }


def test_a_plan_carried_out_gives_a_profile_that_passes(registry, paste, tmp_path, monkeypatch):
    for name, versions in PACKAGES.items():
        for version, source in versions.items():
            publish(registry, name, version, source, BREAKS if name == "provider" else ())
    home = tmp_path / "the user's home"
    profile = home / "profiles/web"
    specs = " ".join(f"{name}@1.0.0" for name in PACKAGES)
    paste(BASELINE, [f"DSH_HOME={shlex.quote(str(home))} dsh plugin --profile web add {specs}"])
    (profile / "cordis.patch.yml").write_text("- id: sample-needs-service\n  disabled: false\n")
    monkeypatch.setattr(Catalogue, "releases", lambda self: [Release("0.1.2-rc.1", ("pypi",))])
    before = snapshot(home)
    request = Request(profile=str(profile), baseline=BASELINE, target=TARGET, browser=False)
    report = run_plan(request)
    plan = report.plan

    assert snapshot(home) == before
    assert (report.exit_code, plan.outcome) == (1, "ready")
    changes = {one.name: one for one in plan.changes}
    assert {name: (one.to, one.exemption, one.needs) for name, one in changes.items()} == {
        "moves": ("1.2.0", None, []),
        "refused": ("1.0.0", "refused@1.0.0", []),
        "provider": (None, None, []),
        "consumer": (None, None, ["provider"]),
    }
    assert [one.outcome for one in changes["moves"].tried] == ["unavailable", "works"]
    assert changes["consumer"].lost == {"tool": ["sample_ticket"]}
    assert changes["moves"].lost
    assert not changes["refused"].lost
    assert (plan.way_back.works, plan.way_back.blockers) == (False, ["moves"])
    assert (plan.stopover.version, [one.outcome for one in plan.stopover.tried]) == (None, ["fails"])

    assert TARGET in paste(TARGET, [step.command for step in plan.steps if step.command])
    assert [step.places for step in plan.steps if step.places] == [["profiles/web/cordis.patch.yml:1"]]
    (profile / "cordis.patch.yml").write_text("[]")
    assert installed(profile) == {"moves": "1.2.0", "refused": "1.0.0"}
    assert json.loads((profile / "compatibility.json").read_bytes()) == {"refused@1.0.0": [TARGET]}
    after = run_gate(Request(profile=str(profile), baseline=None, target=TARGET, browser=False))
    assert [one.name for one in after.plugins if one.verdict == "pass"] == [
        "moves",
        "refused",
    ]

    paste(BASELINE, [step.command for step in plan.way_back.steps if step.command])
    assert installed(profile) == dict.fromkeys(PACKAGES, "1.0.0")


def test_what_needs_a_changed_plugin_is_judged_and_the_users_own_errors_stand(
    registry, paste, tmp_path, monkeypatch
):
    second = [("sampleCounter", "secondCounter"), ("sample_", "second_"), ("sample-", "second-")]
    publish(registry, "moved", "1.0.0", "provides-service", BREAKS)
    publish(registry, "moved", "1.1.0", "provides-service", NEEDS_TARGET)
    publish(registry, "uses-moved", "1.0.0", "needs-service")
    publish(registry, "exempted", "1.0.0", "provides-service", second, engines={"dsh": "<0.2.0"})
    publish(registry, "uses-exempted", "1.0.0", "needs-service", second)
    paste(BASELINE, ["dsh plugin --profile web add moved@1.0.0 uses-moved exempted uses-exempted"])
    profile = tmp_path / "user/.dsh/profiles/web"
    (profile / "cordis.patch.yml").write_text("- id: system-prompt\n  config:\n    persona: Be brief.\n")
    monkeypatch.setattr(Catalogue, "releases", lambda self: [])
    plan = run_plan(Request(profile=str(profile), baseline=BASELINE, target=TARGET, browser=False)).plan

    assert {one.name: one.to for one in plan.changes} == {"moved": "1.1.0", "exempted": "1.0.0"}
    assert [one.verdict for one in plan.plugins if one.name.startswith("uses-")] == ["pass", "pass"]
    assert plan.outcome == "by-hand"
    assert [(one.subject, one.finding.line) for one in plan.steps if one.finding] == [("profile web", 3)]
