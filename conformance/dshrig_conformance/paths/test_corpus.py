"""The model-labelled corpus, one requirement for each kind of case."""

import json
from importlib.resources import files

import pytest

from dshrig_conformance.paths.reading import reads_alike
from dshrig_conformance.paths.translator import SOURCE, Translator, counter_example
from dshrig_conformance.requirement import requirement

_CORPUS = files("dshrig_fixtures") / "corpora" / "paths.jsonl"
_CASES = [json.loads(line) for line in _CORPUS.read_bytes().splitlines()]


@pytest.mark.parametrize(
    "kind",
    [
        pytest.param(kind, marks=requirement(f"corpus.{kind}", source=SOURCE))
        for kind in dict.fromkeys(case["kind"] for case in _CASES)
    ],
)
def test_kind(translator: Translator, kind: str) -> None:
    """Each command of this kind becomes the expected one, in any quoting. One with no path is kept."""
    cases = [(case["command"], case["expected"]) for case in _CASES if case["kind"] == kind]
    answers = translator.each([command for command, _ in cases])
    wrong = [
        (command, actual, expected)
        for (command, expected), actual in zip(cases, answers, strict=True)
        if not (actual == command if expected == command else reads_alike(actual, expected))
    ]
    if wrong:
        shortest = counter_example(*min(wrong, key=lambda case: len(case[0])))
        raise AssertionError(f"{len(wrong)} of {len(cases)} cases are wrong. The shortest:\n{shortest}")
