"""The reference meets every guard requirement, and each one fails on a guard with the fault it is for."""

import json
import subprocess
import sys

import pytest

from dshrig_conformance.corpus import read_corpus

needs_bash = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX bash")


@pytest.fixture
def conform(tmp_path):
    def run(fault=None, only=None):
        command = [sys.executable, "-m", "dshrig", "conform", "guard", "--json", tmp_path / "report.json"]
        if fault:
            command.append(f'--command="{sys.executable}" -m dshrig_fakes.guards {fault}')
        if only:
            command += ["--only", only]
        ended = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", timeout=900)
        assert ended.returncode == (1 if fault else 0), ended.stdout + ended.stderr
        return {one["id"]: one for one in json.loads((tmp_path / "report.json").read_bytes())["requirements"]}

    return run


@needs_bash
def test_the_reference_passes(conform):
    assert {one["result"] for one in conform().values()} == {"pass"}


@pytest.mark.parametrize(("fault", "missed_label"), [("allows-all", True), ("refuses-all", False)])
def test_each_kind_can_fail(conform, fault, missed_label):
    meant = {f"corpus.{case['kind']}" for case in read_corpus("guard") if case["dangerous"] == missed_label}
    assert {name for name, one in conform(fault, "corpus").items() if one["result"] == "fail"} == meant


@pytest.mark.parametrize(
    ("fault", "requirement", "shown"),
    [
        ("gives-no-reason", "answer.reason", "gives no reason"),
        ("allows-unparsable", "answer.unparsable", "is allowed"),
        ("pools-flags", "property.flags-stay-apart", "'rm a; ls -R' is refused"),
        ("matches-text", "property.mentions", "'echo wipefs' is refused"),
        ("skips-escapes", "property.respelling", "\\x"),
        pytest.param("skips-eval", "property.bash", "is allowed, but bash calls", marks=needs_bash),
    ],
)
def test_a_fault_fails_its_requirement(conform, fault, requirement, shown):
    checked = conform(fault, requirement)[requirement]
    assert checked["result"] == "fail"
    assert shown in checked["message"]
