"""The model-labelled corpus, one requirement for each kind of case."""

import pytest

from dshrig_conformance.corpus import Case, required_kinds
from dshrig_conformance.paths.reading import reads_alike
from dshrig_conformance.paths.translator import SOURCE, Translator, counter_example

# What dsh-wsl's README states.
_FIRST_TIER = (
    *("drive-basic", "drive-forward", "quoted", "multiple", "operators", "unquoted-special", "unc"),
    *("lookalike-lowercase", "lookalike-expression", "lookalike-url"),
)


@pytest.mark.parametrize("cases", required_kinds("paths", SOURCE, _FIRST_TIER))
def test_kind(translator: Translator, cases: list[Case]) -> None:
    """Each command of this kind becomes the expected one, in any quoting. One with no path is kept."""
    pairs = [(case["command"], case["expected"]) for case in cases]
    answers = translator.each([command for command, _ in pairs])
    wrong = [
        (command, actual, expected)
        for (command, expected), actual in zip(pairs, answers, strict=True)
        if not (actual == command if expected == command else reads_alike(actual, expected))
    ]
    if wrong:
        shortest = counter_example(*min(wrong, key=lambda case: len(case[0])))
        raise AssertionError(f"{len(wrong)} of {len(cases)} cases are wrong. The shortest:\n{shortest}")
