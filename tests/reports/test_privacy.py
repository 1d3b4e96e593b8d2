"""What is the user's own reaches no form of a report."""

import json
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

import pytest
from msgspec.structs import replace
from typer.testing import CliRunner

from dshrig.base.quoting import typed
from dshrig.cli import app
from dshrig.cli.outputs import Outputs
from dshrig.plugins.patch import PatchError, parse_patch
from dshrig.replay.model import Checked, SuiteReport
from dshrig.reports.json_file import read_any, write_json
from dshrig.reports.matrix import Cell, Matrix, Support
from dshrig.reports.model import HostSummary
from dshrig.reports.patch_values import concealed, spellings
from dshrig.reports.redaction import redacted
from dshrig.reports.suite_junit import write_suite_junit
from dshrig.reports.suite_terminal import show_suite_report

FORMS = "--json o.json --junit o.xml --html o.html --markdown o.md --annotations"


@pytest.fixture
def home(tmp_path, monkeypatch):
    home = tmp_path / "canary 小明"
    (home / "work").mkdir(parents=True)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.chdir(home / "work")
    return home


def dshrig(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False).output


def written():
    return [path.read_text("utf-8") for path in Path().glob("o.*")]


@pytest.mark.parametrize("spell", [str, Path.as_uri, lambda path: json.dumps(f"\n{path}")])
def test_no_form_of_a_gate_or_a_matrix_names_the_home(home, saying, grid, spell):
    text = f"at {spell(home / 'a.js')}"
    for result in (saying(text), grid(2, text)):
        write_json(result, Path("in.json"))
        for form in (dshrig(f"render in.json {FORMS}"), *written()):
            assert "a.js" in form
            assert "canary" not in form


def test_no_form_of_a_suite_names_the_home(home, capsys):
    failed = Checked(id="a", statement="", source="", result="fail", actual=f"{home}/a", message=f"{home}/a")
    report = SuiteReport(suite="host", subject=str(home), requirements=(failed,))
    Outputs(Path("o.json"), Path("o.xml")).deliver(report, show_suite_report, junit=write_suite_junit)
    for form in (capsys.readouterr().out, *written()):
        assert "~/a" in form
        assert "canary" not in form


def test_no_form_of_a_scan_names_the_home(home):
    Path("package.json").write_text(json.dumps({"name": "a", "dsh": {"bundle": {"patch": f"{home}/a.yml"}}}))
    assert "canary" not in "".join([dshrig("scan . --json o.json"), *written()])
    assert "~/a.yml" in written()[0]


@pytest.mark.skipif(sys.platform == "win32", reason="It needs a POSIX shell.")
def test_a_command_to_paste_still_leads_into_the_home(home):
    words = [f"{home}/a b", f"--command={home}/bin/run $x"]
    command = redacted(typed(["printf", "%s\\n", *words]))
    assert "canary" not in command
    assert subprocess.check_output(["sh", "-c", command], encoding="utf-8").splitlines() == words


def test_a_value_is_concealed_in_any_spelling_and_only_whole():
    forms = spellings(['a "b"  c', "0.2", "on", "tea", "密码值"])
    said = r"""a "b" c, "a \"b\" c", a%20%22b%22%20%20c, 0.2, 'on', TEA, 是密码值吗"""
    assert concealed(said, forms) == """#, "#", #, #, '#', #, 是#吗""".replace("#", "[redacted]")
    assert concealed("The team is on 0.2.1 or 1.0.2.", forms) == "The team is on 0.2.1 or 1.0.2."


def test_other_paths_are_kept(home):
    texts = [f"{home}2/a", f"{home}.old/a", "/home/feed/all", "/mnt/c/Users/me/a", quote("/a b")]
    assert redacted(texts) == texts


def test_a_short_home_is_not_found_inside_another_path(monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: Path("/app"))
    assert redacted(["/app/a", "/srv/app/a", "/apple"]) == ["~/a", "/srv/app/a", "/apple"]


def test_shards_that_name_a_host_by_its_folder_still_merge(home):
    hosts = [HostSummary(role="target", requested=str(home / name), problem="Not built.") for name in "ab"]
    whole = Matrix(hosts=hosts, plugins=[Support(name="p", version="1")], cells=[], seconds=1)
    for number, host in enumerate(hosts, 1):
        cell = Cell(plugin="p", host=host.name, verdict="broken")
        write_json(replace(whole, cells=[cell], shard=f"{number}/2"), Path("in.json"))
        dshrig(f"render in.json --json {number}.json")
    dshrig("merge 1.json 2.json --json o.json")
    cells = read_any(Path("o.json")).cells
    assert [(Path(one.host), one.verdict) for one in cells] == [(Path("~", name), "broken") for name in "ab"]


def test_a_value_that_yaml_takes_for_an_alias_is_not_quoted():
    with pytest.raises(PatchError, match="alias") as refusal:
        parse_patch(b"- config: {password: *canary}")
    assert "canary" not in str(refusal.value)


@pytest.mark.real_host
def test_a_value_of_a_patch_that_an_error_quotes_is_left_out(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    package = Path("web/node_modules/demo")
    package.mkdir(parents=True)
    manifest = {"name": "demo", "version": "1.0.0", "type": "module", "dsh": {"bundle": {"patch": "a.yml"}}}
    (package / "package.json").write_text(json.dumps(manifest))
    (package / "index.js").write_text(
        "export function apply(ctx, config) { throw new Error(`No way in: ${JSON.stringify(config)}`) }"
    )
    (package / "a.yml").write_text(
        "- insert:\n  - {id: one, name: demo}\n  - {id: two, name: demo, config: {pwd: zq5, mode: calm}}"
        "\n  - {id: three, name: demo}"
    )
    Path("web/package.json").write_text(json.dumps({"dsh": {"profile": {"bundles": ["demo"]}}}))
    Path("web/cordis.patch.yml").write_text("- id: one\n  config: {door: zq7canary, code: 90417}")
    Path("dshrig.toml").write_text('[config.three]\npassword = "zq3"')
    shown = dshrig(f"check --profile web --host 0.2.1-rc.2 {FORMS}")
    assert "No way in" in shown
    for form in (shown, *written()):
        assert not [value for value in ("zq7canary", "90417", "zq5", "zq3") if value in form]
