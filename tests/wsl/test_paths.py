"""What the paths suite cannot ask through --jsonl: distributions, mount roots, bare paths and limits."""

import shlex

import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from dshrig.reference.wsl.paths import (
    MAX_CHARACTERS,
    MAX_NESTED_SHELLS,
    UntranslatablePath,
    translate_command,
    translate_path,
)
from dshrig_conformance.corpus import read_corpus
from dshrig_conformance.paths import strategies
from dshrig_fakes.wsl.wslpath import to_linux, to_windows

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)


def test_the_corpus_with_its_open_cases():
    cases = read_corpus("paths")
    assert [translate_command(case["command"]) for case in cases] == [case["expected"] for case in cases]


@pytest.mark.parametrize(
    "command",
    [
        r"cat \\wsl$\Debian\a",
        r"cat '\\wsl.localhost\Ubuntu-22.04\a'",
        r"cat //wsl.localhost/Debian/a",
        r"cat \\?\UNC\wsl$\Debian\a",
        r'cp C:\a --to="\\\\wsl$\\Debian"',
        r"bash -c 'cat \\wsl$\Debian\a'",
    ],
)
def test_another_distribution_is_refused(command):
    with pytest.raises(UntranslatablePath, match=r'"(Debian|Ubuntu-22.04)", which "Ubuntu" cannot reach'):
        translate_command(command, distro="Ubuntu")


@pytest.mark.parametrize(
    ("command", "second"),
    [
        (r"cp C:\src\a out\b", r"out\b"),
        (r"ls C:\my docs\a -l", r"docs\a"),
        (r"cp -r C:\src\ out\b", r"out\b"),
        (r"mv C:\Src\A Out\b && ls", r"Out\b"),
        (r"cp C:/Src Out/b -v", "Out/b"),
        (r"tool C:\src Out\b", r"Out\b"),
        (r"cp C:\Users\John Doe\a out\b", r"out\b"),
        (r"sh -c 'diff C:\a b\c'", r"b\c"),
    ],
)
def test_a_line_with_two_readings_is_not_guessed(command, second):
    with pytest.raises(UntranslatablePath, match="two readings") as raised:
        translate_command(command)
    assert f'or "{second}" may be an argument' in str(raised.value)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (r"cp 'C:\src\a' out/b", ["/mnt/c/src/a", "out/b"]),
        (r'ls "C:\src\a out\b"', ["/mnt/c/src/a out/b"]),
        (r"cd C:\my docs\a", ["/mnt/c/my docs/a"]),
        (r"cp C:\John Doe\a b", ["/mnt/c/John Doe/a", "b"]),
        (r"cp b C:\John Doe\a", ["b", "/mnt/c/John Doe/a"]),
        (r"ls c:\program files (x86)\a", ["/mnt/c/program files (x86)/a"]),
        (r"ls C:\New folder (2)\a", ["/mnt/c/New folder (2)/a"]),
        (r"ls C:\Program Files Old\a", ["/mnt/c/Program Files Old/a"]),
    ],
)
def test_quotes_or_the_program_leave_one_reading(command, words):
    assert shlex.split(translate_command(command))[1:] == words


def test_the_name_of_a_distribution_has_no_case():
    assert translate_command(r"cat \\wsl$\UBUNTU\a", distro="Ubuntu") == "cat /a"


@pytest.mark.parametrize("command", [r"echo 'see \\wsl$\Debian\a'", r"cat \\wsl$\Ubuntu$SUFFIX\a"])
def test_a_mention_or_a_computed_name_is_left_alone(command):
    assert translate_command(command, distro="Ubuntu") == command


@pytest.mark.parametrize("name", ["n'a", "t'(1)", r"new\t'a", r"temp\n'a"])
def test_an_apostrophe_in_a_name_ends_no_format(name):
    assert translate_command(rf'ls "z:\{name}"') == 'ls "/mnt/z/' + name.replace("\\", "/") + '"'


@pytest.mark.parametrize("text", [r"'z:\n'", r'"z:\n"', r"'z:\ta\n'", r'"z:\ta\n"', r"'z:\t%s'"])
def test_a_format_that_starts_like_a_rare_drive_is_left_alone(text):
    assert translate_command(f"log {text}") == f"log {text}"


@pytest.mark.parametrize("quote", ["", "'", '"'])
@pytest.mark.parametrize("root", ["/", "/win/", "/it's a; root"])
def test_the_mount_root_is_part_of_the_word(quote, root):
    translated = translate_command(rf"ls {quote}C:\a{quote}", mount_root=root)
    assert shlex.split(translated) == ["ls", root.rstrip("/") + "/c/a"]


@pytest.mark.parametrize("quote", ["", "'", '"'])
def test_characters_that_windows_replaces_come_back(quote):
    path = '/home/a:b*"c\\d\ne'
    assert shlex.split(translate_command(f"ls {quote}{to_windows(path)}{quote}")) == ["ls", path]
    assert translate_path(to_windows(path)) == path


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (r"D:\R&D\O'Brien (x)\$a", "/mnt/d/R&D/O'Brien (x)/$a"),
        ("c:/src", "/mnt/c/src"),
        ("C:", "/mnt/c"),
        (r"\\?\C:\\a", "/mnt/c/a"),
        (r"\\wsl$\Ubuntu", "/"),
        (r"~/a\b", r"~/a\b"),
        ("C:a", "C:a"),
        (r"\\server\share", r"\\server\share"),
    ],
)
def test_a_bare_path_is_no_shell_text(path, expected):
    assert translate_path(path, distro="Ubuntu") == expected


def test_a_bare_path_of_another_distribution_is_refused():
    with pytest.raises(UntranslatablePath, match="Debian"):
        translate_path(r"\\wsl$\Debian\a", distro="Ubuntu")


@seeded
@given(strategies.windows_paths(strategies.single_quoted_names))
def test_a_bare_path_agrees_with_wslpath(path):
    assert translate_path(path) == to_linux(path, drives=strategies.DRIVES)


PIECES = [*"\\/'\"`$(){} \n;&<#=,:a", "C:\\", "D:/", r"\\wsl$\U", "$(", "<<E", "\nE\n", "sh -c ", "\ud800"]


@seeded
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_broken_bash_loses_nothing(command):
    try:
        translated = translate_command(command)
    except UntranslatablePath:
        reject()
    assert all(translated.count(kept) == command.count(kept) for kept in "'\"`(){} \n;&<#=,a\ud800")


def test_the_limit_of_size():
    longest = "ls C:\\" + "a" * (MAX_CHARACTERS - 6)
    assert translate_command(longest).startswith("ls /mnt/c/a")
    with pytest.raises(UntranslatablePath, match="too many to translate"):
        translate_command(longest + "a")


def test_the_limit_of_nested_shells():
    assert translate_command("sh <<E\n" * MAX_NESTED_SHELLS + "ls C:\\a").endswith("ls /mnt/c/a")
    with pytest.raises(UntranslatablePath, match="too deep to translate"):
        translate_command("sh <<E\n" * (MAX_NESTED_SHELLS + 1) + "ls C:\\a")


def test_substitutions_nest_without_limit():
    assert "/mnt/c/a" in translate_command("$(" * 5000 + "ls C:\\a" + ")" * 5000)
