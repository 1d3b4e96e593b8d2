"""`dshrig render`, and through it the options that every report has."""

import base64
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from msgspec.structs import replace

from dshrig.cli import main, verdicts
from dshrig.reports.json_file import read_any, write_json
from dshrig.reports.model import Finding, PluginResult

FORMS = "--json o.json --junit o.xml --html o.html --markdown o.md --annotations"


@pytest.fixture
def render(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(result, line=FORMS):
        if result:
            write_json(result, Path("r.json"))
        monkeypatch.setattr(sys, "argv", ["dshrig", "render", "r.json", *line.split()])
        with pytest.raises(SystemExit) as stopped:
            main()
        out, err = capsys.readouterr()
        files = {path.name: path.read_text(encoding="utf-8") for path in tmp_path.glob("o.*")}
        commands = [line for line in out.splitlines() if line.lstrip().startswith("::")]
        return SimpleNamespace(code=stopped.value.code, out=out, err=err, files=files, commands=commands)

    return run


@pytest.fixture
def finding(report):
    """Build a report of one plugin with one finding."""

    def build(verdict="regressed", folder="plugins/a", picture=None, **fields):
        usual = {"rule": "crash", "severity": "error", "message": "Bad.", "advice": "Mend it.", "line": 3}
        found = Finding(**{**usual, "file": "lib/a.js", **fields})
        plugin = PluginResult(
            name="a", version="1", verdict=verdict, findings=[found], folder=folder, screenshot=picture
        )
        return replace(report, baseline="1", target="2", plugins=[plugin], hosts=[], checks=[])

    return build


@pytest.mark.parametrize(("verdict", "code"), [("pass", 0), ("broken", 0), ("regressed", 1), ("unknown", 3)])
def test_it_exits_as_the_run_did(render, finding, verdict, code):
    result = render(finding(verdict))
    assert (result.code, len(result.files), result.err) == (code, 4, "")


def test_a_matrix_comes_back_whole(render, grid):
    result = render(grid(2))
    assert (result.code, len(result.files)) == (1, 4)
    assert replace(read_any(Path("o.json")), causes=[]) == grid(2)
    assert "title=plugin-0 on DSH 0.3.0%2C 0.4.0%3A pending-inject::" in result.commands[0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(render, saying, encoding):
    clean = render(saying("插件"))
    Path("r.json").write_text(Path("r.json").read_text(encoding="utf-8"), encoding=encoding, newline="\r\n")
    assert render(None) == clean


def test_no_form_holds_a_token(render, saying, grid):
    text = "http://127.0.0.1:1/?token=hunter2hunter2"
    for stored in (saying(text), grid(1, text)):
        result = render(stored)
        for form in (result.out, *result.files.values()):
            assert "hunter2" not in form
            assert "token=[redacted]" in form


def test_a_stored_report_cannot_pull_in_a_local_file(render, finding, tmp_path):
    private = tmp_path / "private.png"
    private.write_bytes(b"\x89PNG\r\n\x1a\nhunter2")
    result = render(finding(file=str(private), line=3, screenshot=str(private), picture=b"<svg>", folder="."))
    for form in (result.files["o.html"], result.files["o.md"], *result.commands):
        for leak in ("hunter2", base64.b64encode(private.read_bytes()).decode(), "data:image", str(tmp_path)):
            assert leak not in form


@pytest.mark.parametrize("option", ["--json", "--html", "--markdown"])
def test_the_stored_report_is_never_overwritten(render, report, option):
    assert render(report, f"{option} ./r.json").code == 2
    assert read_any(Path("r.json")) == report


def test_swapped_names_lose_nothing(render):
    Path("o.json").write_text("the only report")
    result = render(None, "--html o.json")
    assert (result.code, result.files) == (2, {"o.json": "the only report"})


def test_a_job_summary_is_added_to_and_any_other_file_is_replaced(render, report, monkeypatch):
    Path("o.md").write_text("earlier")
    alone = render(report).files["o.md"]
    assert "earlier" not in alone
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(Path("o.md").absolute()))
    assert render(report).files["o.md"] == f"{alone}\n\n{alone}"


@pytest.mark.parametrize(
    ("fields", "start"),
    [
        ({}, "::error file=plugins/a/lib/a.js,line=3,title=a on DSH 2%3A crash::Bad.%0ANext: Mend it."),
        ({"folder": "."}, "::error file=lib/a.js,line=3,"),
        ({"folder": None}, "::error title=a on DSH 2%3A crash::Bad. (lib/a.js:3)%0A"),
        ({"file": "../../../a.js"}, "::error title="),
        ({"file": "a,b::c%0A.js"}, "::error file=plugins/a/a%2Cb%3A%3Ac%250A.js,"),
        ({"verdict": "broken", "seen_on": "both"}, "::warning "),
        ({"severity": "note"}, "::notice "),
    ],
)
def test_an_annotation_points_into_the_repository(render, finding, fields, start):
    (command,) = render(finding(**fields), "--annotations").commands
    assert command.startswith(start)


def test_a_catalogue_does_not_flood_the_log_with_annotations(render, catalogue):
    matrix = catalogue(1000)
    errors = sum(len(cell.findings) for cell in matrix.cells)
    commands = render(matrix, "--annotations").commands
    assert sum(command.startswith("::error") for command in commands) == 100
    assert f"::notice title=dshrig::{errors - 100} more are in the HTML and JSON reports." in commands


def test_all_forms_share_one_overview(render, catalogue, monkeypatch):
    monkeypatch.setattr(verdicts, "overview_of", spy := Mock(wraps=verdicts.overview_of))
    render(catalogue(4))
    assert spy.call_count == 1


def test_plugin_text_cannot_start_a_command(render, finding):
    (command,) = render(finding(message="5%\r\n::add-mask::a\r##[error]b"), "--annotations").commands
    assert command.endswith(r"::5%25%0A\::add-mask::a\r## [error]b%0ANext: Mend it.")
