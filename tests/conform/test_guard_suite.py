"""The reference meets every guard requirement, and each one fails on a guard with the fault it is for."""

import re
import sys

import pytest

from dshrig_conformance.corpus import read_corpus
from dshrig_conformance.guard.oracle import StubbedBash
from dshrig_conformance.guard.subject import Guard
from dshrig_conformance.jsonl_program import JsonlProgram
from dshrig_conformance.real_bash import find_bash

FAILURES = (AssertionError, pytest.fail.Exception)


@pytest.fixture(scope="module")
def checks(checks_of):
    return checks_of("guard")


@pytest.fixture
def guard(fault):
    with JsonlProgram([sys.executable, "-m", "dshrig_fakes.guards", fault]) as program:
        yield Guard(program)


def test_the_reference_passes(conform):
    outcome = conform("--strict", suite="guard")
    assert outcome.status == 0, outcome.output
    assert sys.platform == "win32" or outcome.having("skip") == set()


def test_another_guard_is_named_by_the_command(conform):
    command = f'--command="{sys.executable}" -m dshrig_fakes.guards allows-all'
    outcome = conform(command, "--only=corpus", "--strict", suite="guard")
    assert (outcome.status, outcome.having("fail")) == (1, kinds_with(dangerous=True))


@pytest.mark.parametrize("fault", ["refuses-all"])
def test_each_harmless_kind_can_fail(checks, guard):
    for requirement in kinds_with(dangerous=False):
        with pytest.raises(FAILURES, match="cases are wrong"):
            checks[requirement][0](guard=guard)


def kinds_with(dangerous):
    asked = (case for case in read_corpus("guard") if not case.get("open"))
    return {f"corpus.{case['kind']}" for case in asked if case["dangerous"] == dangerous}


@pytest.mark.parametrize(
    ("fault", "requirement", "shown"),
    [
        ("gives-no-reason", "answer.reason", "gives no reason"),
        ("allows-unparsable", "answer.unparsable", "is allowed"),
        ("pools-flags", "property.flags-stay-apart", "'rm a; ls -R' is refused"),
        ("matches-text", "property.mentions", "'echo wipefs' is refused"),
        ("skips-escapes", "property.respelling", "\\x"),
        ("skips-eval", "property.bash", "is allowed, but bash calls"),
    ],
)
def test_a_fault_fails_its_requirement(checks, guard, requirement, shown, tmp_path):
    bash = StubbedBash(find_bash(), tmp_path) if requirement == "property.bash" else None
    with pytest.raises(FAILURES, match=re.escape(shown)):
        checks[requirement][0](guard=guard, bash=bash)


def test_bash_gives_no_verdict_on_what_it_cannot_parse(tmp_path):
    bash = StubbedBash(find_bash(), tmp_path)
    assert (bash.calls("ls a"), bash.calls("true"), bash.calls("ls a\nif")) == ([["ls", "a"]], [], None)
