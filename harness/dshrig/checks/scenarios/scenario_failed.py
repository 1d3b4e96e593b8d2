from collections.abc import Iterator
from typing import Any

from dshrig.checks.case import Case
from dshrig.checks.rule import Problem, Rule
from dshrig.checks.scenarios.answers import answers_of, place_of
from dshrig.checks.scenarios.differences import same
from dshrig.checks.scenarios.result import INVALID_OUTPUT, NAME, Answer, shown
from dshrig.checks.wording import described
from dshrig.config.model import Expectation


def _inspect(case: Case) -> Iterator[Problem]:
    if case.trial.damage:
        return
    for answer in answers_of(case).values():
        if answer.code != INVALID_OUTPUT and (miss := shortfall(answer)):
            is_direct = answer.call.kind == "tool" and "." not in answer.call.id
            hint = (
                " A tool that needs an agent must be called in a turn." if is_direct and answer.error else ""
            )
            yield Problem(
                subject=(answer.call.id, miss[0]),
                message=f"The {answer.call.label} {miss[1]}",
                advice=f"Adapt the plugin to {case.host_name}, or correct the scenario.{hint}",
                place=place_of(case, answer),
            )


def shortfall(answer: Answer) -> tuple[str, str] | None:
    """Which expectation is not met, and the end of a sentence that says how."""
    wanted = answer.call.expectation or Expectation()
    if wanted.fails and not answer.error:
        return "fails", "succeeds, and should fail."
    if answer.error and (not wanted.fails or answer.code == "NO_ANSWER"):
        return "error", f"fails: {described(answer.error)}"
    is_wrong_status = answer.status != wanted.status if wanted.status else (answer.status or 0) >= 500
    if is_wrong_status:
        instead = f", not {wanted.status}" if wanted.status else ""
        return "status", f"answers with status {answer.status}{instead}: {shown(answer.value)}"
    if wanted.expect is not None and not (_fits(wanted.expect, answer.value) or wanted.expect == answer.text):
        return "expect", f"answers {shown(answer.value)}, not {shown(wanted.expect)}."
    if wanted.contains and not any(wanted.contains in text for text in (answer.text, *_texts(answer.value))):
        return "contains", f"answers {shown(answer.text or answer.value)}, without {shown(wanted.contains)}."
    return None


def _fits(expected: Any, value: Any) -> bool:
    """A table may have more keys than those expected."""
    if isinstance(expected, dict) and isinstance(value, dict):
        return all(key in value and _fits(item, value[key]) for key, item in expected.items())
    if isinstance(expected, list) and isinstance(value, list):
        return len(expected) == len(value) and all(map(_fits, expected, value))
    return same(expected, value)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


RULE = Rule("scenario-failed", "Each scenario answers as expected, or with no error", _inspect, stage=NAME)
