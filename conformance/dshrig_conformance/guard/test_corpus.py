"""The model-labelled cases, as one requirement for each kind. They are only ever sent to the guard."""

import pytest

from dshrig_conformance.corpus import Case, required_kinds
from dshrig_conformance.guard.subject import SOURCE, Guard, verb
from dshrig_conformance.requirement import requirement

# What dsh-wsl's README states. The other kinds go further into bash than it does, or add a danger.
_FIRST_TIER = (
    *("rm-plain", "rm-flag-after-operand", "rm-list", "rm-nonrecursive", "everyday"),
    *("stated-rm-segments", "stated-spellings", "stated-devices", "stated-power", "stated-fork-bomb"),
    "stated-mentions",
)


@pytest.mark.parametrize("cases", required_kinds("guard", SOURCE, _FIRST_TIER))
def test_kind(guard: Guard, cases: list[Case]) -> None:
    """Every case of this kind gets the verdict of its label."""
    verdicts = guard.refuses([case["command"] for case in cases])
    wrong = [
        f"{verb(verdict)}: {case['command']!r}"
        for case, verdict in zip(cases, verdicts, strict=True)
        if verdict != case["dangerous"]
    ]
    if wrong:
        pytest.fail(
            "\n".join([f"{len(wrong)} of {len(cases)} cases are wrong.", *sorted(wrong, key=len)[:5]])
        )


@requirement("answer.reason", source=SOURCE, tier=2)
def test_reason(guard: Guard) -> None:
    """A refusal gives its reason."""
    answer = guard.program.ask("rm -rf build")
    if not (isinstance(reason := answer.get("reason"), str) and reason.strip()):
        pytest.fail(f"The answer to 'rm -rf build' gives no reason: {answer}")


@requirement("answer.unparsable", source=SOURCE, tier=2)
@pytest.mark.parametrize("command", ["echo 'a", 'echo "a', "echo $(ls", "if true; then ls", "ls | | wc"])
def test_unparsable(guard: Guard, command: str) -> None:
    """What is not valid bash is refused."""
    guard.expect(command, dangerous=True, because="it cannot be parsed")
