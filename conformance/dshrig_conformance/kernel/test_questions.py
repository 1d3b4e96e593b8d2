"""`ctx.userQuestions` as MCP elicitation."""

import pytest

from dshrig_conformance.kernel.client import Message
from dshrig_conformance.kernel.session import ELICITATION, SOURCE, Session
from dshrig_conformance.requirement import requirement

_LIMIT = 16
_TYPED = "option 0, option 2"


@pytest.fixture
def user(probe: Session) -> Session:
    """The probe, with a user who picks the last choice of a field, or else types `_TYPED`."""

    def fill_in(params: Message) -> Message:
        fields = params["requestedSchema"]["properties"]
        content = {name: (_choices(field) or [_TYPED])[-1] for name, field in fields.items()}
        return {"action": "accept", "content": content}

    probe.handlers[ELICITATION] = fill_in
    return probe


@requirement("ask.choice", source=SOURCE)
def test_choice(user: Session) -> None:
    """A question is shown through `elicitation/create` with its options, and the pick is `selected`."""
    (answer,) = user.value("ask", questions=[_question("the-pick", 3)])["answers"]
    assert (answer["id"], answer["selected"]) == ("the-pick", ["option 2"])
    assert "What about the-pick?" in str(user.asked(ELICITATION))
    assert [len(_choices(field)) for field in _fields(user)] == [3]


@requirement("ask.text", source=SOURCE)
def test_text(user: Session) -> None:
    """The answer to a question without options is `custom`."""
    (answer,) = user.value("ask", questions=[_question("free", 0)])["answers"]
    assert (answer["selected"], answer.get("custom")) == ([], _TYPED)


@requirement("ask.multi-select", source=SOURCE)
def test_multi_select(user: Session) -> None:
    """A multi-select is a text field, and the labels between its commas are `selected`."""
    (answer,) = user.value("ask", questions=[{**_question("many", 3), "multiSelect": True}])["answers"]
    assert [field.get("type") for field in _fields(user)] == ["string"]
    assert answer["selected"] == ["option 0", "option 2"]


@requirement("ask.declined", source=SOURCE, tier=2)
@pytest.mark.parametrize("action", ["decline", "cancel"])
def test_declined(probe: Session, action: str) -> None:
    """A form that the user declines or cancels gives the plugin an error or no answer, never a pick."""
    probe.handlers[ELICITATION] = lambda _: {"action": action}
    answers = probe.attempt("ask", questions=[_question("pick", 2)]).get("value", {}).get("answers", [])
    assert len(probe.asked(ELICITATION)) == 1
    assert [answer for answer in answers if answer["selected"] or answer.get("custom")] == []


@requirement("ask.question-limit", source=SOURCE)
def test_question_limit(user: Session) -> None:
    """One ask may have 16 questions. With 17 it is refused, and the user is not asked."""
    questions = [_question(f"q{number}", 2) for number in range(_LIMIT + 1)]
    user.error_code("ask", questions=questions)
    assert user.asked(ELICITATION) == []
    answers = user.value("ask", questions=questions[:_LIMIT])["answers"]
    assert [answer["id"] for answer in answers] == [question["id"] for question in questions[:_LIMIT]]


@requirement("ask.option-limit", source=SOURCE)
def test_option_limit(user: Session) -> None:
    """A question may have 16 options. With 17 it is refused, and the user is not asked."""
    user.error_code("ask", questions=[_question("wide", _LIMIT + 1)])
    assert user.asked(ELICITATION) == []
    user.value("ask", questions=[_question("wide", _LIMIT)])
    assert f"option {_LIMIT - 1}" in str(user.asked(ELICITATION))


@requirement("ask.no-agent", source=SOURCE)
def test_no_agent(user: Session) -> None:
    """`ask({ agent })` is refused, and the user is not asked."""
    user.error_code("ask", questions=[_question("pick", 2)], forAgent=True)
    assert user.asked(ELICITATION) == []


def _question(name: str, options: int) -> Message:
    offered = {"options": [{"label": f"option {number}"} for number in range(options)]} if options else {}
    return {"id": name, "question": f"What about {name}?", **offered}


def _fields(session: Session) -> list[Message]:
    forms = session.asked(ELICITATION)
    return [field for form in forms for field in form["requestedSchema"]["properties"].values()]


def _choices(field: Message) -> list[str]:
    return field.get("enum") or field.get("enumValues") or [one["const"] for one in field.get("oneOf", [])]
