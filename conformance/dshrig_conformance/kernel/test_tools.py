"""Tools and their hints."""

import pytest

from dshrig_conformance.kernel.client import Message
from dshrig_conformance.kernel.session import SOURCE, Session, text_of
from dshrig_conformance.kernel.stage import HINTS, Stage
from dshrig_conformance.requirement import requirement

_TEXT = 'one "1"\n第二行 🙂'


@requirement("tools.only-own", source=SOURCE)
def test_only_own(stage: Stage) -> None:
    """The plugin's tools are listed under their own names, and no tool of a host is."""
    assert list(stage.serving("function").first_tools) == ["greet"]


@requirement("tools.withdrawn", source=SOURCE)
def test_withdrawn(probe: Session) -> None:
    """A tool whose disposer was called is neither listed nor callable."""
    assert "withdrawn" not in list(probe.first_tools)
    assert probe.call("withdrawn").get("isError") is True


@requirement("tools.schema", source=SOURCE)
def test_schema(probe: Session) -> None:
    """A tool is listed with its description and its JSON Schema."""
    tool = probe.first_tools["measure"]
    assert tool["description"] == "The sample's measure tool."
    expected = {
        "type": "object",
        "properties": {
            "text": {"type": "string", "description": "What to measure."},
            "unit": {"type": "string", "enum": ["lines", "rows"]},
            "tags": {"type": "array", "items": {"type": "string"}},
        },
        "required": ["text", "unit"],
        "additionalProperties": False,
    }
    assert {key: tool["inputSchema"].get(key) for key in expected} == expected


@requirement("tools.render", source=SOURCE)
def test_render(probe: Session) -> None:
    """A result's content is what `output.render` makes of the arguments and the value."""
    assert probe.text("measure", text=_TEXT, unit="rows") == f"2 rows\n{_TEXT}"


@requirement("tools.structured", source=SOURCE)
def test_structured(probe: Session) -> None:
    """The object that a tool returns is the result's `structuredContent`."""
    value = {"text": _TEXT, "lines": 2, "nested": {"list": [1.5, None, True]}}
    assert probe.call("measure", text=_TEXT, unit="rows").get("structuredContent") == value


@requirement("tools.error", source=SOURCE, tier=2)
def test_error(probe: Session) -> None:
    """A tool that throws gives an error result with its message, and the adapter goes on."""
    result = probe.result("tools/call", {"name": "throws", "arguments": {}})
    assert result.get("isError") is True
    assert "the sample failed on purpose" in text_of(result)
    probe.value("config")


@requirement("tools.unknown", source=SOURCE, tier=2)
def test_unknown(probe: Session) -> None:
    """Calling a tool that does not exist is an error, and the adapter goes on."""
    assert probe.call("kernel_no_such_tool").get("isError") is True
    probe.value("config")


@requirement("tools.turn-control", source=SOURCE)
@pytest.mark.parametrize("method", ["deferContext", "concludeTurn"])
def test_turn_control(probe: Session, method: str) -> None:
    """`exec.deferContext` and `exec.concludeTurn` do nothing but warn on stderr, by name."""
    assert probe.value("turn", method=method) == "went on"
    probe.wait_for_stderr(method)


@requirement("stdio.lines", source=SOURCE, tier=2)
def test_lines(probe: Session) -> None:
    """Only a line feed ends a message: a megabyte of text with U+2028 in it reaches a tool and comes back."""
    label = "世界\u2028" * 120_000
    assert (probe.value("echo", label=label) == {"label": label}) is True


@requirement("hints.classes", source=SOURCE)
def test_hints(stage: Stage, probe: Session) -> None:
    """Each of the four `toolHints` gives the annotations of its class."""
    stage.needs("hints")
    assert {name: _effect(probe.first_tools[name]) for name in HINTS} == HINTS


@requirement("hints.default", source=SOURCE)
def test_default_hint(probe: Session) -> None:
    """A tool without a hint is destructive."""
    assert _effect(probe.first_tools["measure"]) == "destructive"


def _effect(tool: Message) -> str:
    """An absent annotation has the value that MCP gives it."""
    said = tool.get("annotations") or {}
    is_read_only = said.get("readOnlyHint", False)
    if not is_read_only and said.get("destructiveHint", True):
        return "destructive"
    if said.get("openWorldHint", True):
        return "network"
    return "read-only" if is_read_only else "write"
