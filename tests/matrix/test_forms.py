from xml.etree import ElementTree

import pytest
from msgspec.structs import replace
from typer.testing import CliRunner

from dshrig.base.errors import InputError
from dshrig.cli import app
from dshrig.matrix.coverage import joint_checks
from dshrig.reports.json_file import write_json
from dshrig.reports.matrix import Cell, Matrix, Support
from dshrig.reports.model import Check, Finding, HostSummary

HOSTS = ["0.1.0", "0.1.1", "0.1.2", "0.1.3"]
NOISY = Finding(rule="apply-failed", severity="error", message="\x1b[2J<b>[red]\n::error::x", advice="Mend.")
SHARD = Matrix(
    hosts=[HostSummary(role="target", requested=host, version=host) for host in HOSTS],
    plugins=[Support(name="a", version="1", declared="*", declared_in="engines.dsh", declared_on=HOSTS)],
    cells=[
        Cell(plugin="a", host="0.1.0", verdict="pass"),
        Cell(plugin="a", host="0.1.1", verdict="pass", compared_with="0.1.0"),
        Cell(plugin="a", host="0.1.2", verdict="broken", compared_with="0.1.0", findings=[NOISY]),
        Cell(plugin="a", host="0.1.3", verdict="pass", compared_with="0.1.0"),
    ],
    shard="1/1",
    seconds=1.0,
)


def merged(matrix, folder):
    write_json(matrix, folder / "1.json")
    result = CliRunner().invoke(app, ["merge", str(folder / "1.json"), "--junit", str(folder / "all.xml")])
    return result, ElementTree.parse(folder / "all.xml").getroot()


def test_the_terminal_and_junit_show_each_cell_with_its_text_inert(tmp_path):
    result, junit = merged(SHARD, tmp_path)
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert result.exit_code == 1
    assert "PASS 0.1.0, 0.1.1" in lines
    assert "Declares * (engines.dsh), which also admits 0.1.2" in lines
    assert 'Write "engines": { "dsh": ">=0.1.0 <=0.1.1 || 0.1.3" }' in lines
    assert "\\x1b[2J<b>[red]" in lines
    assert not any(line.startswith("::") for line in lines)
    assert [junit.get(total) for total in ("tests", "failures", "errors")] == ["4", "1", "0"]
    assert "<b>" in junit.find(".//testcase[@name='0.1.2']/failure").text


def test_the_cells_of_a_missing_shard_are_errors(tmp_path):
    result, junit = merged(replace(SHARD, cells=SHARD.cells[:2], shard="1/2"), tmp_path)
    assert (result.exit_code, junit.get("errors")) == (3, "2")
    assert "Write" not in result.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--hosts", "0.1.0"], "takes plugins"),
        (["--profile", "absent", "--hosts", "0.1.0"], "no DSH profile"),
        (["--profile", "web", "--hosts", "0.1.0", "--tx", "popen"], "never leaves this machine. Drop --tx"),
        (["--profile", "web", "--hosts", "0.1.0", "--shard", "1/2"], "Drop --shard"),
        (["sample:healthy"], "Name each host"),
        (["sample:healthy", "--hosts", "0.1.0,"], "Name each host"),
        (["sample:healthy", "--hosts", "0.1.0", "--shard", "3/2"], "no shard"),
    ],
)
def test_bad_usage_is_refused_and_leaves_no_earlier_report(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old.json").write_text('{"format": 1}')
    with pytest.raises(InputError, match=message):
        CliRunner().invoke(app, ["matrix", *arguments, "--json", "old.json"], catch_exceptions=False)
    assert not (tmp_path / "old.json").exists()


def test_a_check_that_one_cell_left_out_did_not_run():
    ran = Check(rule="a", description="", ran=True)
    alone, unable = (replace(ran, ran=False, reason=why) for why in ("it needs a baseline", "no browser"))
    assert joint_checks([alone, ran]) == [ran]
    assert joint_checks([ran, alone, unable]) == [unable]
