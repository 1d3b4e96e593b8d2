"""A slip in the name of a report costs no file that a command reads."""

from pathlib import Path

import pytest
from typer.testing import CliRunner

from dshrig.base.errors import InputError
from dshrig.cli import app
from dshrig.reports.json_file import read_any, write_json
from dshrig.reports.matrix import Matrix


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, shard in {"1.json": "1/2", "2.json": "2/2", "all.json": None}.items():
        write_json(Matrix(hosts=[], plugins=[], cells=[], shard=shard, seconds=1.0), Path(name))
    Path("plugin").mkdir()
    for name in (
        "download",
        "plugin.tar",
        "plugin/index.js",
        "plugin/cordis.patch.yml",
        "known.txt",
        "README.md",
    ):
        Path(name).write_text("subprocess.pid\n")
    Path("dshrig.toml").write_text('plugins = ["./download"]\n')
    return tmp_path


def dshrig(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False)


@pytest.mark.parametrize(
    "line",
    [
        "merge absent.json 2.json --json 1.json",
        "merge all.json 2.json --json 1.json",
        "merge --json 1.json 2.json",
        "merge 1.json 2.json --html 2.json",
        "render all.json --json 1.json",
        "gate download --from ? --to ? --json download",
        "check --host ? --junit download",
        "matrix download --html download",
        "bisect download --good ? --bad ? --json download",
        "gate --from ? --to ? --json plugin.tar",
        "gate plugin --markdown plugin/cordis.patch.yml",
        "gate plugin --from ? --to ? --markdown README.md --json known.txt",
        "scan absent --json plugin/index.js",
        "diff ? ? --json dshrig.toml",
        "replay ? --expected-failures absent.json --json known.txt",
        "replay ? --expected-failures known.txt --junit known.txt",
        "conform guard --list --expected-failures known.txt --json known.txt",
    ],
)
def test_no_input_is_lost(folder, line):
    def contents():
        return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    before = contents()
    with pytest.raises(InputError):
        dshrig(line)
    assert contents() == before


def test_no_form_of_an_earlier_report_outlasts_a_refusal(folder):
    forms = "--json r.json --junit r.xml --html r.html --markdown r.md"
    dshrig(f"render all.json {forms}")
    assert len(list(folder.glob("r.*"))) == 4
    with pytest.raises(InputError):
        dshrig(f"gate plugin --from ? --to ? {forms}")
    assert not list(folder.glob("r.*"))


def test_an_earlier_merge_is_replaced():
    Path("all.xml").write_text("earlier")
    write_json(Matrix(hosts=[], plugins=[], cells=[], seconds=9.0), Path("all.json"))
    assert dshrig("merge 1.json 2.json --json all.json --junit all.xml").exit_code == 0
    assert read_any(Path("all.json")).seconds == 1.0
    assert "<testsuites" in Path("all.xml").read_text()
