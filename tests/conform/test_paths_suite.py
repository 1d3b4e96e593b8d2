"""The paths suite passes sound translators, and each requirement fails a faulty one."""

import sys

import pytest

from dshrig_conformance.jsonl_program import JsonlProgram
from dshrig_conformance.paths.oracle import Bash
from dshrig_conformance.paths.reading import reads_alike
from dshrig_conformance.paths.translator import Translator
from dshrig_conformance.real_bash import find_bash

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


@pytest.fixture(scope="module")
def checks(checks_of):
    return checks_of("paths")


@pytest.fixture
def check(checks, kind, tmp_path):
    def run(requirement):
        bash = Bash(find_bash(), tmp_path) if requirement.endswith("-word") else None
        for case in checks[requirement]:
            case(translator=Translator(program), bash=bash)

    with JsonlProgram([sys.executable, "-m", "dshrig_fakes.translators", kind]) as program:
        yield run


def test_the_reference_passes(conform):
    outcome = conform("--strict", suite="paths")
    assert outcome.status == 0, outcome.output
    assert sys.platform == "win32" or outcome.having("skip") == set()


@pytest.mark.parametrize("kind", ["quotes-instead-of-escaping"])
def test_a_translator_that_quotes_otherwise_passes(check, checks):
    for requirement in checks:
        check(requirement)


@pytest.mark.parametrize("kind", FAULTS)
def test_a_fault_fails_its_requirements(check, kind):
    for requirement in FAULTS[kind]:
        with pytest.raises(AssertionError, match="became:") as raised:
            check(requirement)
        if requirement == "property.wslpath":
            assert str(raised.value).startswith("command:  ls C:\\\nbecame:   ls /mnt/c\n")


def test_every_requirement_has_a_fault(checks):
    assert checks.keys() == {name for names in FAULTS.values() for name in names}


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


def test_the_oracle_starts_no_program(tmp_path):
    bash = Bash(find_bash(), tmp_path)
    assert bash.recorded("record 'a b' c") == ["a b", "c"]
    assert "not found" in bash.recorded("uname")[0]
    assert "not found" in bash.recorded("echo a")[0]
    assert "restricted" in bash.recorded("record a > file")[0]
