import json
import subprocess
import sys

import pytest


@pytest.fixture
def replay(tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "dshrig", "replay", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", timeout=600)

    return run


def test_the_oldest_stand_in_meets_every_requirement_that_it_has_a_seam_for(replay, tmp_path):
    ended = replay("shim:0.1.0-rc.8", "--json", "report.json")
    assert ended.returncode == 0, ended.stdout
    requirements = json.loads((tmp_path / "report.json").read_bytes())["requirements"]
    assert sum(one["result"] == "pass" for one in requirements) >= 60
    assert {one["result"] for one in requirements if one["id"].startswith(("mcp.", "web."))} == {"skip"}
    assert all(one["statement"] and one["source"] for one in requirements)
    assert all(one["id"] in ended.stdout for one in requirements if one["result"] == "skip")


def test_the_stand_in_fails_where_the_newest_release_does(replay):
    ended = replay("shim", "--only", "jobs.ids")
    assert ended.returncode == 1
    assert "the stand-in for DSH 0.2.1-rc.2" in ended.stdout


def test_list_needs_no_host(replay):
    ended = replay("--list", "--only", "web.rpc,mcp.inject")
    assert [line.split()[0] for line in ended.stdout.splitlines()] == ["mcp.inject", "web.rpc-handle"]


def test_checking_only_what_the_host_lacks_is_not_a_pass(replay):
    assert replay("shim", "--only", "mcp.").returncode == 3


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["no-such-host"],
        ["shim:0.1.3"],
        ["shim", "--only", "no-such-id"],
        ["shim", "--expected-failures", "absent.txt"],
        ["shim", "--expected-failures", "known.txt", "--json", "known.txt"],
    ],
)
def test_bad_input_is_a_sentence_and_loses_nothing(replay, tmp_path, arguments):
    (tmp_path / "known.txt").write_text("mcp.call", encoding="utf-8")
    ended = replay(*arguments)
    assert ended.returncode == 2
    assert ended.stderr.splitlines()[-1].startswith("dshrig: ")
    assert (tmp_path / "known.txt").read_text(encoding="utf-8") == "mcp.call"


def test_a_host_that_does_not_boot_is_not_judged(replay, tmp_path):
    host = tmp_path / "host"
    host.mkdir()
    manifest = {"name": "@deepseek-ai/dsh", "version": "9.0.0", "bin": {"dsh": "bin.js"}}
    (host / "package.json").write_text(json.dumps(manifest), encoding="utf-8")
    (host / "bin.js").touch()
    ended = replay("host", "--json", "report.json")
    assert ended.returncode == 3, ended.stderr
    report = json.loads((tmp_path / "report.json").read_bytes())
    assert report["problem"]
    assert {one["result"] for one in report["requirements"]} == {"skip"}
