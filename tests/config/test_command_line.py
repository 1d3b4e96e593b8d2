"""Which file is read, and what the command line overrules."""

import pytest
from typer.testing import CliRunner

from dshrig.base.errors import InputError, Unavailable
from dshrig.cli import app

SETTINGS = 'plugins = ["listed"]\nfrom = "1"\nto = "2"\nhost = "3"\n'


@pytest.fixture
def dshrig(monkeypatch, tmp_path):
    """Gives the request that a command makes, and raises what it raises before that."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plugin").mkdir()
    (tmp_path / "plugin/package.json").write_text('{"name": "mine", "version": "1.0.0"}', "utf-8")

    def stop(request, progress):
        raise Unavailable(request)

    monkeypatch.setattr("dshrig.gate.run.run_gate", stop)

    def run(line):
        with pytest.raises(Unavailable) as stopped:
            CliRunner().invoke(app, line.split(), catch_exceptions=False)
        return stopped.value.args[0]

    return run


@pytest.mark.parametrize("name", ["dshrig.toml", "DSHRIG.TOML"])
@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("gate", (("listed",), "1", "2")),
        ("gate named --to 9", (("named",), "1", "9")),
        ("gate --profile web --from 9", ((), "9", "2")),
        ("check", (("listed",), None, "3")),
        ("check --host 9", (("listed",), None, "9")),
    ],
)
def test_the_command_line_wins(dshrig, tmp_path, name, line, expected):
    (tmp_path / name).write_text(SETTINGS, "utf-8")
    request = dshrig(line)
    assert (request.plugins, request.baseline, request.target) == expected


def test_a_file_inside_a_plugin_is_read_only_from_that_folder(dshrig, tmp_path, monkeypatch):
    (tmp_path / "plugin/dshrig.toml").write_text(SETTINGS, "utf-8")
    assert dshrig("gate plugin").config is None
    monkeypatch.chdir("plugin")
    assert dshrig("gate .").target == "2"


def test_paths_count_from_the_file(dshrig, tmp_path):
    (tmp_path / "plugin/ci.toml").write_text('plugins = ["."]', "utf-8")
    assert dshrig("gate --config plugin/ci.toml").plugins == (str(tmp_path / "plugin"),)


@pytest.mark.parametrize(
    "line", ["init plugin", "init plugin --config dshrig.toml", "gate --json dshrig.toml"]
)
def test_the_file_is_never_overwritten(dshrig, tmp_path, line):
    (tmp_path / "dshrig.toml").write_text(SETTINGS, "utf-8")
    with pytest.raises(InputError, match=r"dshrig\.toml"):
        dshrig(line)
    assert (tmp_path / "dshrig.toml").read_text("utf-8") == SETTINGS


def test_a_bad_file_leaves_no_earlier_report(dshrig, tmp_path):
    (tmp_path / "old.json").write_text('{"format": 1}', "utf-8")
    with pytest.raises(InputError, match="cannot be read"):
        dshrig("gate plugin --config absent.toml --json old.json")
    assert not (tmp_path / "old.json").exists()
