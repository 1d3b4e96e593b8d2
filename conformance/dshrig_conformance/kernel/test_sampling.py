"""`ctx.llm` as MCP sampling."""

import pytest

from dshrig_conformance.kernel.client import Message
from dshrig_conformance.kernel.session import SAMPLING, SOURCE, Session
from dshrig_conformance.requirement import requirement

_QUESTION = [["user", {"type": "text", "text": "Why?"}]]
_IMAGE = {"type": "image", "data": "AAAA", "mimeType": "image/png"}


@pytest.fixture
def answer(probe: Session) -> Message:
    """What the client's model says. A requirement may change it."""
    said = {
        "role": "assistant",
        "content": {"type": "text", "text": "Because 因为."},
        "model": "m1",
        "stopReason": "endTurn",
    }
    probe.handlers[SAMPLING] = lambda _: said
    return said


@requirement("sampling.request", source=SOURCE)
def test_request(probe: Session, answer: Message) -> None:
    """`ctx.llm.stream` sends its messages, system text and token limit as `sampling/createMessage`."""
    turns = [("user", "Why?"), ("assistant", "Why what?"), ("user", "Why so?")]
    blocks = [[role, {"type": "text", "text": text}] for role, text in turns]
    probe.value("sample", turns=blocks, system="Be brief.", maxTokens=77)
    (sent,) = probe.asked(SAMPLING)
    assert [(one["role"], one["content"]["text"]) for one in sent["messages"]] == turns
    assert (sent.get("systemPrompt"), sent.get("maxTokens")) == ("Be brief.", 77)


@requirement("sampling.stop", source=SOURCE)
def test_stop(probe: Session, answer: Message) -> None:
    """Stop sequences are sent as `stopSequences`."""
    probe.value("sample", turns=_QUESTION, stop=["END"])
    assert [sent.get("stopSequences") for sent in probe.asked(SAMPLING)] == [["END"]]


@requirement("sampling.chunks", source=SOURCE)
@pytest.mark.parametrize(("reason", "kind"), [("endTurn", "stop"), ("maxTokens", "max-tokens")])
def test_chunks(probe: Session, answer: Message, reason: str, kind: str) -> None:
    """The answer comes back as dsh-llm chunks: a block's start, its text, its end, and the finish reason."""
    answer["stopReason"] = reason
    chunks = [chunk for chunk in probe.value("sample", turns=_QUESTION) if chunk["type"] != "usage"]
    assert [chunk["type"] for chunk in (chunks[0], *chunks[-2:])] == ["block-start", "block-end", "finish"]
    assert "".join(chunk["text"] for chunk in chunks[1:-2]) == answer["content"]["text"]
    assert chunks[-2]["block"] == answer["content"]
    assert chunks[-1]["reason"]["kind"] == kind


@requirement("sampling.no-tools", source=SOURCE)
def test_no_tools(probe: Session, answer: Message) -> None:
    """A request with `tools` is refused, and not sent without them."""
    tool = {"name": "look", "description": "Looks.", "parameters": {"type": "object", "properties": {}}}
    probe.error_code("sample", turns=_QUESTION, tools=[tool])
    assert probe.asked(SAMPLING) == []


@requirement("sampling.text-only", source=SOURCE)
def test_text_only(probe: Session, answer: Message) -> None:
    """An image in the request or in the answer is an error, and is not dropped."""
    probe.error_code("sample", turns=[*_QUESTION, ["user", _IMAGE]])
    answer["content"] = _IMAGE
    probe.error_code("sample", turns=_QUESTION)
