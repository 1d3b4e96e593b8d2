"""The command line around a scripted `run_gate`: what it asks for, and what it does with each outcome."""

import errno
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from types import SimpleNamespace

import pytest

from dshrig.base.errors import InputError, Unavailable
from dshrig.cli import main
from dshrig.cli.display import progress_display
from dshrig.gate.request import Request
from dshrig.reports.json_file import read_any
from dshrig.reports.model import PluginResult, Report


@pytest.fixture
def dshrig(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(line, outcome="pass"):
        requests = []

        def run_gate(request, progress):
            requests.append(request)
            if isinstance(outcome, BaseException):
                raise outcome
            progress("Booting")
            return Report(
                command="gate" if request.baseline else "check",
                baseline=request.baseline,
                target=request.target,
                plugins=[PluginResult(name="demo", version="1.0.0", verdict=outcome)],
                hosts=[],
                checks=[],
                isolation=[],
                trials=2,
                seconds=1.0,
            )

        monkeypatch.setitem(sys.modules, "dshrig.gate.run", SimpleNamespace(run_gate=run_gate))
        monkeypatch.setattr(sys, "argv", ["dshrig", *line.split()])
        with pytest.raises(SystemExit) as stopped:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=stopped.value.code, out=out, err=err, requests=requests)

    return run


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("gate a b", Request(plugins=("a", "b"), baseline="installed", target="latest")),
        ("check a", Request(plugins=("a",), baseline=None, target="installed")),
        (
            "gate --profile web --from 1 --to 2 --timeout 2.5 --allow-scripts x --allow-scripts y",
            Request(profile="web", baseline="1", target="2", timeout=2.5, allow_scripts=("x", "y")),
        ),
        (
            "check --profile web --host 2 --timeout 2.5 --allow-scripts x",
            Request(profile="web", baseline=None, target="2", timeout=2.5, allow_scripts=("x",)),
        ),
    ],
)
def test_arguments_become_the_request(dshrig, line, expected):
    assert dshrig(line).requests == [expected]


@pytest.mark.parametrize(
    ("command", "verdict", "code"),
    [("gate", "broken", 0), ("gate", "regressed", 1), ("gate", "unknown", 3), ("check", "broken", 1)],
)
def test_every_form_of_the_report_and_the_exit_code(dshrig, tmp_path, command, verdict, code):
    result = dshrig(f"{command} demo --json out/new/r.json --junit out/r.xml", verdict)
    assert (result.code, result.err) == (code, "Booting\n")
    assert verdict.upper() in result.out
    assert read_any(tmp_path / "out/new/r.json").plugins[0].verdict == verdict
    assert 'name="demo"' in (tmp_path / "out/r.xml").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("error", "code", "words"),
    [
        (InputError("No\n::error::manifest \x1b[2J"), 2, "No ::error::manifest \\x1b[2J"),
        (Unavailable("No network."), 3, "No network."),
        (OSError(errno.ENOSPC, "No space left on device", "cache"), 3, "No space left on device (cache)"),
        (EOFError("cut"), 3, "Internal error"),
        (KeyError("row"), 3, "Internal error at cli/judging.py:"),
        (KeyboardInterrupt(), 130, "Interrupted."),
    ],
)
def test_a_run_that_stops_says_one_line_and_leaves_no_old_report(dshrig, tmp_path, error, code, words):
    assert dshrig("gate demo --json r.json --junit r.xml").code == 0
    result = dshrig("gate demo --json r.json --junit r.xml", error)
    assert (result.code, result.out) == (code, "")
    (line,) = result.err.splitlines()
    assert words in line
    assert not list(tmp_path.iterdir())


def test_a_reader_that_stops_early_gets_no_complaint_and_no_verdict(dshrig):
    result = dshrig("gate demo", BrokenPipeError(errno.EPIPE, "Broken pipe"))
    assert (result.code, result.err) == (3, "")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "nothing to judge"),
        *((f"demo --timeout {value}", "--timeout cannot be") for value in ("0", "-1", "nan", "inf", "1e30")),
        ("demo --json .", "folder"),
        ("demo --json plugin.tgz/r.json", "Cannot write"),
        ("demo --json plugin.tgz", "name of its own"),
        ("demo --json ./r.xml", "both name"),
    ],
)
def test_bad_input_is_refused_before_the_run(dshrig, tmp_path, arguments, words):
    (tmp_path / "plugin.tgz").write_bytes(b"plugin")
    (tmp_path / "r.xml").write_bytes(b'<testsuites name="dshrig"/>')
    result = dshrig(f"gate {arguments} --junit r.xml")
    assert (result.code, result.requests) == (2, [])
    assert words in result.err
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"plugin.tgz": b"plugin"}


@pytest.mark.parametrize("line", ["gate demo --nope", "gate demo --timeout soon", "nope"])
def test_bad_usage_exits_2(dshrig, line):
    assert dshrig(line).code == 2


def test_version(dshrig):
    assert dshrig("--version").out == f"dshrig {version('dshrig')}\n"


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "dshrig", "--help"]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"rich", "msgspec", "psutil", "yaml", "tree_sitter", "filelock", "pytest"}


def test_a_reader_that_leaves_early_does_not_change_the_exit_code():
    reader, writer = os.pipe()
    os.close(reader)
    program = "from dshrig.cli.display import OutputConsole; OutputConsole().print('report')"
    with os.fdopen(writer, "wb") as closed_pipe:
        assert subprocess.run([sys.executable, "-c", program], stdout=closed_pipe).returncode == 0


def test_steps_from_many_threads_are_whole_inert_lines(capsys):
    with progress_display() as progress, ThreadPoolExecutor(8) as pool:
        list(pool.map(progress, [f"::step [b]{number}" for number in range(100)]))
    assert sorted(capsys.readouterr().err.splitlines()) == sorted(f"\\::step [b]{n}" for n in range(100))


def test_text_that_the_output_cannot_encode_is_escaped(tmp_path):
    ended = subprocess.run(
        [sys.executable, "-m", "dshrig", "reclaim", "--state-dir", tmp_path / "状态"],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
    )
    assert (ended.returncode, ended.stderr) == (0, b"")
    assert rb"\u72b6\u6001" in ended.stdout
