from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from dshrig.checks.case import Case
from dshrig.checks.causes import Cause, Remedy, quote
from dshrig.checks.rule import Problem, Rule, version
from dshrig.checks.scenarios.answers import answers_of
from dshrig.checks.scenarios.differences import same
from dshrig.checks.scenarios.result import INVALID_OUTPUT, NAME, Answer, shown
from dshrig.config.model import Expectation


def _inspect(case: Case) -> Iterator[Problem]:
    if case.boot.damage:
        return
    for answer in answers_of(case).values():
        if answer.code != INVALID_OUTPUT and (miss := shortfall(answer)):
            is_direct = answer.call.kind == "tool" and "." not in answer.call.id
            yield Problem(
                subject=(answer.call.id, miss.kind),
                cause=replace(miss, scenario=answer.call.label),
                remedy=Remedy(
                    "adapt-or-use-turn" if is_direct and answer.error else "adapt", host=version(case)
                ),
                place=case.fault_place(answer.error, answer),
            )


def shortfall(answer: Answer) -> Cause | None:
    """Which expectation is not met. The kind is a part of the finding's id."""
    wanted = answer.call.expectation or Expectation()
    if wanted.fails and not answer.error:
        return Cause("fails")
    if answer.error and (not wanted.fails or answer.code == "NO_ANSWER"):
        return Cause("error", error=quote(answer.error))
    is_wrong_status = answer.status != wanted.status if wanted.status else (answer.status or 0) >= 500
    if is_wrong_status:
        expected = str(wanted.status or "")
        return Cause("status", status=answer.status, expected=expected, actual=shown(answer.value))
    if wanted.expect is not None and not (_fits(wanted.expect, answer.value) or wanted.expect == answer.text):
        return Cause("expect", expected=shown(wanted.expect), actual=shown(answer.value))
    if wanted.contains and not any(wanted.contains in text for text in (answer.text, *_texts(answer.value))):
        return Cause("contains", expected=shown(wanted.contains), actual=shown(answer.text or answer.value))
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
