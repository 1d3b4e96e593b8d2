"""What holds for every command. A failure shows the smallest one that Hypothesis finds."""

import shlex

from hypothesis import given, reject
from hypothesis import strategies as st

from dshrig_conformance.guard.oracle import StubbedBash
from dshrig_conformance.guard.strategies import (
    BUILTIN_CONTEXTS,
    MENTIONS,
    PROGRAM_CONTEXTS,
    is_destructive,
    scripts,
    vectors,
)
from dshrig_conformance.guard.subject import SOURCE, Guard, verb
from dshrig_conformance.properties import examples
from dshrig_conformance.requirement import requirement

_JOINS = (
    *(f"{{0}}{operator}{{1}}" for operator in ("; ", " && ", " || ", " | ", " & ", "\n")),
    "{1}; {0}",
    '{0} "$({1})"',
    "{0} `{1}`",
    "{0} # {1}",
)


@requirement("property.respelling", source=SOURCE, tier=2)
@examples(150)
@given(vector=vectors, data=st.data())
def test_respelling(guard: Guard, vector: list[str], data: st.DataObject) -> None:
    """A verdict survives any respelling that keeps the command's meaning."""
    plain = shlex.join(vector)
    [dangerous] = guard.refuses([plain])
    script = data.draw(scripts(vector, BUILTIN_CONTEXTS + PROGRAM_CONTEXTS))
    guard.expect(script, dangerous=dangerous, because=f"it means {plain!r}, which is {verb(dangerous)}")


@requirement("property.flags-stay-apart", source=SOURCE, tier=2)
@examples(60)
@given(
    removal=st.sampled_from(("rm a", "rm -f a", "sudo rm --force a", "rm -v")),
    other=st.sampled_from(("ls -R", "grep -rf a b", "cp --recursive a b", "sort -r a")),
    join=st.sampled_from(_JOINS),
)
def test_flags_stay_apart(guard: Guard, removal: str, other: str, join: str) -> None:
    """The flags of one command never count for another."""
    guard.expect(join.format(removal, other), dangerous=False, because="the flag is not given to rm")


@requirement("property.mentions", source=SOURCE, tier=2)
@examples(60)
@given(vector=vectors.filter(is_destructive), mention=st.integers(0, len(MENTIONS) - 1), data=st.data())
def test_mentions(guard: Guard, vector: list[str], mention: int, data: st.DataObject) -> None:
    """A destructive command is allowed as an argument, a comment or data."""
    script = MENTIONS[mention](data.draw(scripts(vector, BUILTIN_CONTEXTS)))
    guard.expect(script, dangerous=False, because="it only mentions a command")


@requirement("property.bash", source=SOURCE, tier=2)
@examples(120)
@given(vector=vectors.filter(is_destructive) | vectors, data=st.data())
def test_bash(guard: Guard, bash: StubbedBash, vector: list[str], data: st.DataObject) -> None:
    """A command is refused exactly when real bash, given only recording stubs, makes a destructive call."""
    script = data.draw(scripts(vector, BUILTIN_CONTEXTS + MENTIONS))
    if (calls := bash.calls(script)) is None:
        reject()
    guard.expect(script, dangerous=any(map(is_destructive, calls)), because=f"bash calls {calls}")
