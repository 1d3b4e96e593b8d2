import hashlib
import json
import os
import shutil
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from dshrig.cli import app
from dshrig.portability.scan import scan

CODE = "export const inject = ['tools']\n\nexport function apply(ctx) {\n  ctx.jobs.start()\n}\n"


def run(*arguments):
    return CliRunner().invoke(app, ["scan", *map(str, arguments)])


def git(folder, *arguments):
    command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *arguments]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout.strip()


@pytest.mark.parametrize("rules", ["default", "clat-v2"])
def test_the_report_is_the_same_anywhere_on_any_locale_with_any_line_ending(package, tmp_path, rules):
    reports = []
    for place, locale, saved in (
        ("a", "C.UTF-8", CODE),
        ("b c/d", "C", "\ufeff" + CODE.replace("\n", "\r\n")),
    ):
        for name in ("zeta", "Alpha", "插件"):
            package(saved, f"{place}/{name}", name=name)
        report = tmp_path / f"{len(reports)}.json"
        settings = {"LC_ALL": locale, "PYTHONUTF8": "0", "PYTHONHASHSEED": str(len(reports))}
        command = [
            sys.executable,
            "-m",
            "dshrig",
            "scan",
            tmp_path / place,
            "--rules",
            rules,
            "--json",
            report,
        ]
        subprocess.run(command, env=os.environ | settings, check=True, capture_output=True)
        reports.append(report.read_bytes())

    assert reports[0] == reports[1]
    found = json.loads(reports[0])
    assert [each["directory"] for each in found["packages"]] == ["Alpha", "zeta", "插件"]
    assert found["counts"]["partial"] == 3
    assert found["packages"][0]["seams"][0] == {
        "name": "jobs",
        "class": "unsupported",
        "file": "src/index.ts",
        "line": 4,
    }
    compact = json.dumps(found["packages"], separators=(",", ":"), ensure_ascii=False)
    assert found["sha256"] == hashlib.sha256(compact.encode()).hexdigest()


def test_the_revision_is_that_of_the_commit_that_holds_the_folder(package, tmp_path):
    folder = package(CODE)
    assert scan(folder).revision is None
    git(tmp_path, "init")
    git(tmp_path, "add", ".")
    git(tmp_path, "commit", "-m", "First")
    shutil.copytree(folder, tmp_path / "copy")

    assert scan(tmp_path).revision == scan(folder).revision == git(tmp_path, "rev-parse", "HEAD")
    assert scan(tmp_path / "copy").revision is None


def test_no_program_that_the_repository_names_is_run(package):
    folder = package(CODE)
    git(folder, "init")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "First")
    git(folder, "config", "core.fsmonitor", "echo > ran #")

    assert scan(folder).revision
    assert not (folder / "ran").exists()
    git(folder, "status")
    assert (folder / "ran").exists()


def test_one_package_shows_each_seam_with_its_place(package):
    folder = package(CODE, name="a\x1b[2Jb\n::error::c")
    package(CODE, "plugin/vendored")

    assert "2 packages: 0 portable, 0 host-bridged, 2 partial" in run(folder).stdout
    shown = run(folder, "--package")
    assert shown.exit_code == 0
    assert shown.stdout.splitlines()[1].split() == ["unsupported", "jobs", "src/index.ts:4"]
    assert "\x1b" not in shown.stdout


def test_a_broken_manifest_in_a_checkout_is_listed(package, tmp_path):
    package({"package.json": "{"})
    assert "plugin (unproven:manifest)" in run(tmp_path).stdout


@pytest.mark.parametrize(
    ("name", "cause"),
    [("absent", "is not a folder"), ("plugin/src", "no package.json"), ("plugin", "not valid JSON")],
)
def test_bad_input_names_its_cause(package, tmp_path, name, cause):
    package({"package.json": "{", "src/index.ts": CODE})
    ended = subprocess.run(
        [sys.executable, "-m", "dshrig", "scan", tmp_path / name], capture_output=True, text=True
    )
    assert ended.returncode == 2
    assert cause in ended.stderr
