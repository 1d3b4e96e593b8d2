"""`dshrig wsl guard` and `dshrig wsl translate`, as a user runs them. No command is ever run."""

import json
import os
import subprocess
import sys

import pytest

WSL = [sys.executable, "-m", "dshrig", "wsl"]
GOOD = json.dumps({"command": r"ls C:\a"}).encode()
TRANSLATED = {"command": "ls /mnt/c/a"}
BAD_LINES = {
    "not JSON": (b"ls", "as JSON"),
    "single backslash": (rb'{"command": "ls C:\Users"}', "backslash doubled"),
    "not UTF-8": (b'{"command": "\xd6\xd0\xff"}', "utf-8"),
    "no object": (b'"ls"', 'no "command"'),
    "no string": (b'{"command": ["ls"]}', 'no "command"'),
    "deep": (b"[" * 100_000, "as JSON"),
    "huge": (b"a" * 40_000_000, "longer than"),
}


def wsl(*arguments, stdin=b"", **env):
    return subprocess.run(
        [*WSL, *arguments], input=stdin, capture_output=True, env=os.environ | env, timeout=120
    )


def answers(ended):
    return [json.loads(line) for line in ended.stdout.splitlines()]


def test_one_command_is_translated_on_any_console():
    ended = wsl("translate", "ls  C:\\文档\nls", PYTHONIOENCODING="ascii")
    assert (ended.returncode, ended.stdout.decode()) == (0, "ls  /mnt/c/文档\nls\n")


@pytest.mark.parametrize(
    ("command", "status", "start"), [("ls", 0, b"allowed"), ("rm -r x", 1, b"refused: ")]
)
def test_one_command_is_judged(command, status, start):
    ended = wsl("guard", command)
    assert ended.returncode == status
    assert ended.stdout.startswith(start)


def test_another_distribution_is_an_error():
    ended = wsl("translate", "--distro", "Ubuntu", r"cat \\wsl$\Debian\a")
    assert (ended.returncode, ended.stdout) == (2, b"")
    assert b'Run the command in "Debian"' in ended.stderr


@pytest.mark.parametrize("arguments", [("guard",), ("translate", "--jsonl", "ls")])
def test_commands_come_from_one_place(arguments):
    ended = wsl(*arguments)
    assert ended.returncode == 2
    assert b"either one command" in ended.stderr


def test_a_file_as_people_save_it():
    ended = wsl("translate", "--jsonl", stdin=b"\xef\xbb\xbf\r\n" + GOOD + b"\r\n \r\n\xef\xbb\xbf" + GOOD)
    assert (ended.returncode, answers(ended)) == (0, [TRANSLATED, TRANSLATED])


@pytest.mark.parametrize("encoding", ["ascii", "cp936", "utf-16"])
def test_any_text_survives(encoding):
    line = '{"command": "ls C:/文\u2028\\ud800"}'.encode()
    assert answers(wsl("translate", "--jsonl", stdin=line, PYTHONIOENCODING=encoding)) == [
        {"command": "ls /mnt/c/文\u2028\ud800"}
    ]
    assert answers(wsl("guard", "--jsonl", stdin=line, PYTHONIOENCODING=encoding)) == [
        {"dangerous": False, "reason": None}
    ]


@pytest.mark.parametrize("name", ["guard", "translate"])
def test_a_bad_line_is_named_and_costs_no_other(name):
    ended = wsl(
        name, "--jsonl", stdin=b"".join(line + b"\n" + GOOD + b"\n" for line, _ in BAD_LINES.values())
    )
    bad, good = answers(ended)[::2], answers(ended)[1::2]
    assert ended.returncode == 2
    assert good == [TRANSLATED if name == "translate" else {"dangerous": False, "reason": None}] * len(
        BAD_LINES
    )
    for index, (answer, (_, cause)) in enumerate(zip(bad, BAD_LINES.values(), strict=True)):
        assert answer["error"].startswith(f"Line {2 * index + 1}: ")
        assert cause in answer["error"]
        assert answer["dangerous"] is True if name == "guard" else "command" not in answer


def test_each_answer_comes_before_the_next_line():
    with subprocess.Popen([*WSL, "guard", "--jsonl"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as guard:
        for command, is_dangerous in [("ls", False), ("rm -r x", True)]:
            guard.stdin.write(json.dumps({"command": command}).encode() + b"\n")
            guard.stdin.flush()
            assert json.loads(guard.stdout.readline())["dangerous"] is is_dangerous
    assert guard.returncode == 0


def test_the_translator_starts_without_a_parser():
    imported = wsl("translate", "ls", PYTHONPROFILEIMPORTTIME="1").stderr.decode()
    assert "dshrig.reference.wsl.paths" in imported
    assert [name for name in ("tree_sitter", "hypothesis", "pytest", "asyncio") if name in imported] == []
