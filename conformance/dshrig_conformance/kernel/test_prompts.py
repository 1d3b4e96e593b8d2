"""`ctx.systemPrompt` as an MCP prompt."""

import re

from dshrig_conformance.kernel.session import PROMPT_MARK, SOURCE, Session
from dshrig_conformance.kernel.stage import Stage
from dshrig_conformance.requirement import requirement


@requirement("prompt.marked", source=SOURCE)
def test_marked(probe: Session) -> None:
    """The system prompt is one MCP prompt, with `io.artec.clat/dshSystemPrompt` in its metadata."""
    assert [prompt.get("_meta", {}).get(PROMPT_MARK) for prompt in probe.prompts()] == [True]


@requirement("prompt.order", source=SOURCE)
def test_order(probe: Session) -> None:
    """Sections, written or computed, come by their `order`."""
    assert re.findall("First|Second|Third", _text(probe)) == ["First", "Second", "Third"]


@requirement("prompt.cwd", source=SOURCE)
def test_cwd(probe: Session) -> None:
    """`{{cwd}}` is the `cwd` argument of `prompts/get`."""
    assert f"the project is {probe.clat.project / 'given as cwd'}." in _text(probe)


@requirement("prompt.variable", source=SOURCE)
def test_variable(probe: Session) -> None:
    """A variable that the plugin registers is filled in."""
    assert "the colour is teal." in _text(probe)


@requirement("prompt.waterfall", source=SOURCE)
def test_waterfall(probe: Session) -> None:
    """A `system-prompt/assemble` listener can change the prompt."""
    assert "Added by a listener." in _text(probe)


@requirement("prompt.context", source=SOURCE)
def test_context(probe: Session) -> None:
    """Runtime context is kept in the result's metadata, and out of the system prompt."""
    assert "It is raining." in str(probe.prompt().get("_meta"))
    assert "It is raining." not in _text(probe)


@requirement("prompt.complete", source=SOURCE)
def test_complete(stage: Stage) -> None:
    """A `complete` section is the whole prompt."""
    assert _text(stage.serving("class")).strip() == "The whole prompt."


@requirement("prompt.tools", source=SOURCE)
def test_tools(probe: Session) -> None:
    """The schemas of a `systemPrompt.tools` provider are in the assembly."""
    assert "kernel_offered" in probe.value("promptTools")


@requirement("prompt.change", source=SOURCE)
def test_change(probe: Session) -> None:
    """Adding a section and withdrawing it each emit `system-prompt/change`."""
    assert min(probe.value("promptChange").values()) > 0


def _text(session: Session) -> str:
    return "\n".join(message["content"]["text"] for message in session.prompt()["messages"])
