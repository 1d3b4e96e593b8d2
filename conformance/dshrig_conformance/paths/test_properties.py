"""What holds for every path and command. A failure shows the smallest one that Hypothesis finds."""

import shlex

from hypothesis import given
from hypothesis import strategies as st

from dshrig_conformance.paths import strategies
from dshrig_conformance.paths.oracle import Bash
from dshrig_conformance.paths.reading import reads_alike
from dshrig_conformance.paths.translator import SOURCE, Translator, counter_example
from dshrig_conformance.properties import examples
from dshrig_conformance.requirement import requirement
from dshrig_fakes.wsl.wslpath import to_linux, to_windows


def _linux(path: str) -> str:
    return to_linux(path, drives=strategies.DRIVES)


def _expect(translator: Translator, command: str, expected: str) -> None:
    actual = translator(command)
    if not reads_alike(actual, expected):
        raise counter_example(command, actual, expected)


def _expect_words(translator: Translator, bash: Bash, paths: list[tuple[str, str]]) -> None:
    command = " ".join(["record", *(written for _, written in paths)])
    actual, meant = translator(command), [_linux(path) for path, _ in paths]
    if (words := bash.recorded(actual)) != meant:
        raise counter_example(command, f"{actual}\nread as:  {words}", str(meant))


@requirement("property.round-trip", source=SOURCE, tier=2)
@examples(60)
@given(path=strategies.linux_paths())
def test_round_trip(translator: Translator, path: str) -> None:
    """The Windows name that `wslpath -w` gives a Linux path is translated back to that path."""
    _expect(translator, f"ls '{to_windows(path, drives=strategies.DRIVES)}'", f"ls '{path}'")


@requirement("property.wslpath", source=SOURCE)
@examples(60)
@given(path=strategies.windows_paths())
def test_wslpath(translator: Translator, path: str) -> None:
    """A Windows path becomes what `wslpath -u` makes of it."""
    _expect(translator, f"ls {path}", f"ls {shlex.quote(_linux(path))}")


@requirement("property.idempotent", source=SOURCE, tier=2)
@examples(60)
@given(
    paths=st.lists(strategies.quoted_paths | strategies.unquoted_paths, max_size=3),
    rest=strategies.other_text,
)
def test_idempotent(translator: Translator, paths: list[tuple[str, str]], rest: str) -> None:
    """Translating a translated command changes nothing."""
    command = " ".join(["ls", *(written for _, written in paths)]) + rest
    once = translator(command)
    if (twice := translator(once)) != once:
        raise counter_example(command, f"{once}\nand then: {twice}", once)


@requirement("property.other-text", source=SOURCE, tier=2)
@examples(100)
@given(
    before=strategies.other_text,
    lead=strategies.leads,
    path=strategies.windows_paths(),
    after=strategies.other_text,
)
def test_other_text(translator: Translator, before: str, lead: str, path: str, after: str) -> None:
    """Every byte before and after a path stays as it was."""
    # The option tells the text from the rest of a name that has a space in it.
    before, after = f"ls{before}{lead}", f" -x{after}"
    actual = translator(before + path + after)
    if not (actual.startswith(before) and actual.endswith(after)):
        raise counter_example(before + path + after, actual, before + _linux(path) + after)


@requirement("property.quoted-word", source=SOURCE, tier=2)
@examples(20)
@given(paths=st.lists(strategies.quoted_paths, min_size=1, max_size=6))
def test_quoted_word(translator: Translator, bash: Bash, paths: list[tuple[str, str]]) -> None:
    """Real bash reads each quoted path as one word, whatever punctuation it has."""
    _expect_words(translator, bash, paths)


@requirement("property.unquoted-word", source=SOURCE)
@examples(20)
@given(paths=st.lists(strategies.unquoted_paths, min_size=1, max_size=6))
def test_unquoted_word(translator: Translator, bash: Bash, paths: list[tuple[str, str]]) -> None:
    """Real bash reads an unquoted path as one word, though a folder is named like `Program Files (x86)`."""
    _expect_words(translator, bash, paths)
