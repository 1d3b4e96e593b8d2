import sys

import pytest

from dshrig.base.errors import InputError, Unavailable
from dshrig_conformance import jsonl_program
from dshrig_conformance.jsonl_program import JsonlProgram, NoAnswer


def program(source):
    return JsonlProgram([sys.executable, "-c", f"import sys, threading\n{source}"])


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


def test_a_stall_stops_the_suite(monkeypatch):
    source = "for line in sys.stdin: threading.Event().wait() if 'hang' in line else print(line, flush=True)"
    with program(source) as stalling:
        monkeypatch.setattr(jsonl_program, "PATIENCE", 0.1)
        for command in ("hang", "a"):
            with pytest.raises(Unavailable, match="no answer to 'hang'"):
                stalling.ask(command)


def test_a_start_may_take_longer_than_an_answer_and_so_may_a_restart(monkeypatch):
    monkeypatch.setattr(jsonl_program, "PATIENCE", 0)
    with program("for line in sys.stdin: print(line); break") as once:
        assert once.ask("a") == {"command": "a"}


def test_a_program_that_is_still_starting_is_no_bad_input(monkeypatch):
    monkeypatch.setattr(jsonl_program, "START_PATIENCE", 0.1)
    with pytest.raises(Unavailable, match="no answer to 'true'"):
        JsonlProgram(f'"{sys.executable}" -c "import threading; threading.Event().wait()"')
