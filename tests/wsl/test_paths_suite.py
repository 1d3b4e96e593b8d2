"""The paths suite passes sound translators, and each requirement fails a faulty one."""

import shutil
import sys
from pathlib import Path

import pytest

from dshrig.errors import InputError, Unavailable
from dshrig.replay.suite import SUITES, Suite, list_requirements, run_suite
from dshrig_conformance.jsonl_program import JsonlProgram, NoAnswer
from dshrig_conformance.paths.oracle import Bash
from dshrig_conformance.paths.reading import reads_alike

LOOKALIKES = ["lowercase", "then-path", "expression", "escape", "url", "other"]
FAULTS = {
    "capital-drive": [
        *("corpus.drive-basic", "corpus.drive-forward", "corpus.operators", "corpus.assignment-option"),
        "corpus.nested-shell",
    ],
    "lower-case-names": ["property.round-trip"],
    "drops-closing-slash": ["property.wslpath"],
    "splits-at-spaces": ["corpus.unquoted-special", "property.unquoted-word"],
    "drops-quotes": ["corpus.quoted", "corpus.quoted-special-char", "property.quoted-word"],
    "closes-up-spaces": ["property.other-text"],
    "turns-every-backslash": ["corpus.text-after-path"],
    "first-path-only": ["corpus.multiple", "corpus.second-path-in-option", "property.idempotent"],
    "any-letter-and-colon": [f"corpus.lookalike-{kind}" for kind in LOOKALIKES],
    "ignores-unc": ["corpus.unc", "corpus.unc-hard"],
}
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX bash")


def results(kind=None, only=()):
    options = (f'--command="{sys.executable}" -m dshrig_fakes.translators {kind}',) if kind else ()
    report = run_suite(Suite(folder=SUITES / "paths", options=options), only)
    assert report.problem is None
    needs_bash = ("property.quoted-word", "property.unquoted-word") if sys.platform == "win32" else ()
    return {one.id: one for one in report.requirements if one.id not in needs_bash}


@pytest.mark.parametrize("kind", [None, "quotes-instead-of-escaping"])
def test_a_sound_translator_passes(kind):
    assert {name: one.message for name, one in results(kind).items() if one.result != "pass"} == {}


@pytest.mark.parametrize("kind", FAULTS)
def test_a_fault_fails_its_requirements(kind):
    for one in results(kind, FAULTS[kind]).values():
        assert (one.id, one.result) == (one.id, "fail")
        assert "became:" in one.message
        if one.id == "property.wslpath":
            assert one.message.startswith("command:  ls C:\\\nbecame:   ls /mnt/c\n")


def test_every_requirement_has_a_fault():
    listed = {one.id for one in list_requirements(Suite(folder=SUITES / "paths"))}
    assert listed == {name for names in FAULTS.values() for name in names}


@pytest.mark.parametrize("other", ["ls '/a (b)/c'", 'ls "/a (b)/c"', 'ls /"a (b)"/c', "ls $'/a (b)/c'"])
def test_any_quoting_reads_alike(other):
    assert reads_alike(r"ls /a\ \(b\)/c", other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("ls '/a b'", "ls /a b"),
        ("ls /*.log", "ls '/*.log'"),
        ("ls '/$a'", 'ls "/$a"'),
        ("ls  /a", "ls /a"),
        ("ls '/a(1)'", "ls /a(1)"),
    ],
)
def test_another_meaning_does_not(one, other):
    assert not reads_alike(one, other)


@posix_only
def test_the_oracle_starts_no_program(tmp_path):
    bash = Bash(Path(shutil.which("bash")), tmp_path)
    assert bash.recorded("record 'a b' c") == ["a b", "c"]
    assert "not found" in bash.recorded("uname")[0]
    assert "not found" in bash.recorded("echo a")[0]
    assert "restricted" in bash.recorded("record a > file")[0]


def program(source, **options):
    return JsonlProgram([sys.executable, "-c", f"import sys, threading\n{source}"], **options)


@pytest.mark.parametrize("lines", ["sys.stdin", "sys.stdin.readlines()"])
def test_a_program_may_answer_at_once_or_at_the_end(lines):
    commands = ["a", "文\ud800", "b" * 1_000_000]
    with program(f"for line in {lines}: print(line, flush=True)") as echo:
        assert echo.ask("a") == {"command": "a"}
        assert echo.ask_all(commands) == [{"command": command} for command in commands]


@pytest.mark.parametrize(
    ("source", "cause"),
    [("sys.exit('no such option')", "no such option"), ("print('usage')", "no JSON object")],
)
def test_a_program_that_never_answers_is_bad_input_only_where_the_user_named_it(source, cause):
    with pytest.raises(InputError, match=cause):
        JsonlProgram(f'"{sys.executable}" -c "import sys; {source}"')
    with pytest.raises(Unavailable, match=cause):
        program(source)


def test_a_crash_fails_one_question():
    source = "for line in sys.stdin: sys.exit('oops') if 'crash' in line else print(line, flush=True)"
    with program(source) as fragile:
        with pytest.raises(NoAnswer, match="oops"):
            fragile.ask("crash")
        assert fragile.ask("a") == {"command": "a"}


def test_a_stall_stops_the_suite():
    source = "for line in sys.stdin: threading.Event().wait() if 'hang' in line else print(line, flush=True)"
    with program(source, patience=3) as stalling:
        for command in ("hang", "a"):
            with pytest.raises(Unavailable, match="no answer to 'hang'"):
                stalling.ask(command)
