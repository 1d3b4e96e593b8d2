"""Registering and calling tools."""

import math
from dataclasses import replace
from threading import Event

import pytest

from dshrig.seams.basics import AbortSignal, Json, SeamError
from dshrig.seams.context import Context
from dshrig.seams.provider import Scope
from dshrig.seams.tools import ToolCall
from dshrig_conformance.host.plugin_samples import DEADLINE, TOOL, call, fail, mount, sample_tool, watch_tool
from dshrig_conformance.requirement import Observed, requirement

TOOLS = "packages/core/tools/src/index.ts"


def listed(scope: Scope) -> list[Json]:
    return [schema for schema in scope.ctx.tools.schemas() if schema["name"] == TOOL]


@requirement("tools.listed", source=TOOLS)
def test_a_tool_is_listed_until_it_is_removed(dsh_host: Scope, observed: Observed) -> None:
    """`schemas` gives a tool's name, description and parameters until its disposer runs."""
    tool = sample_tool()
    remove = dsh_host.ctx.tools.register(tool)
    [schema] = listed(dsh_host)
    observed(keys=sorted(schema))
    assert (schema["description"], schema["parameters"]) == (tool.description, tool.parameters)
    remove()
    assert listed(dsh_host) == []


@requirement("tools.owned", source=TOOLS)
def test_a_tool_goes_with_its_plugin(dsh_host: Scope) -> None:
    """A tool is removed with the plugin that registered it."""

    def plugin(ctx: Context) -> None:
        ctx.tools.register(sample_tool())

    fiber = mount(dsh_host.ctx, plugin, "tools")
    assert listed(dsh_host)
    fiber.dispose().result(DEADLINE)
    assert listed(dsh_host) == []


@requirement("tools.name-taken", source=TOOLS)
def test_a_name_has_one_tool(dsh_host: Scope) -> None:
    """Registering a name that is taken throws, and the first tool stays."""
    dsh_host.ctx.tools.register(sample_tool(lambda *_: "first"))
    with pytest.raises(SeamError, match="already registered"):
        dsh_host.ctx.tools.register(sample_tool(lambda *_: "second"))
    assert call(dsh_host).value == "first"


@requirement("tools.reserved-name", source=TOOLS)
def test_run_code_is_reserved(dsh_host: Scope) -> None:
    """No plugin may register `run_code`."""
    with pytest.raises(SeamError, match="reserved"):
        dsh_host.ctx.tools.register(sample_tool(name="run_code"))


@requirement("tools.result", source=TOOLS)
def test_a_result_has_the_value_and_its_rendering(dsh_host: Scope, observed: Observed) -> None:
    """A result holds the tool's value, and the content that `render` made of arguments and value."""
    tool = sample_tool(lambda arguments, _: arguments["n"] * 2)
    dsh_host.ctx.tools.register(
        replace(tool, render=lambda arguments, value: [{"type": "text", "text": f"{arguments['n']}:{value}"}])
    )
    result = call(dsh_host, {"n": 21})
    observed(result=result)
    assert (result.is_error, result.value, result.text) == (False, 42, "21:42")


@requirement("tools.arguments-unchecked", source=TOOLS)
def test_arguments_are_not_checked(dsh_host: Scope) -> None:
    """Plain `register` checks neither `parameters` nor a call's arguments against them."""
    parameters = {"type": "object", "properties": {"n": {"type": "integer", "minimum": 1}}}
    dsh_host.ctx.tools.register(replace(sample_tool(), parameters=parameters))
    assert call(dsh_host, {"n": "text"}).value == {"n": "text"}


@requirement("tools.unknown", source=TOOLS)
def test_an_unknown_tool_is_an_error_result(dsh_host: Scope, observed: Observed) -> None:
    """Calling an unknown tool gives an error result with the code `UNKNOWN_TOOL`."""
    result = call(dsh_host)
    observed(result=result)
    assert (result.is_error, result.error_code) == (True, "UNKNOWN_TOOL")


@requirement("tools.throws", source=TOOLS)
def test_a_throw_is_an_error_result(dsh_host: Scope) -> None:
    """A tool that throws gives an error result with the text `Error: <message>` and no code."""
    dsh_host.ctx.tools.register(sample_tool(fail))
    result = call(dsh_host)
    assert (result.is_error, result.text, result.error_code) == (True, "Error: sample failure", None)


@requirement("tools.output-checked", source=TOOLS)
def test_the_value_must_fit_the_output_schema(dsh_host: Scope, observed: Observed) -> None:
    """A value that does not fit the output schema gives `INVALID_TOOL_OUTPUT`."""
    dsh_host.ctx.tools.register(sample_tool(output_schema={"type": "string"}))
    result = call(dsh_host, {"n": 1})
    observed(result=result)
    assert (result.is_error, result.error_code, result.value) == (True, "INVALID_TOOL_OUTPUT", None)


@requirement("tools.output-lossless", source=TOOLS)
def test_the_value_must_be_json(dsh_host: Scope) -> None:
    """NaN anywhere in a value gives `INVALID_TOOL_OUTPUT`, whatever the schema."""
    dsh_host.ctx.tools.register(sample_tool(lambda *_: {"ratios": [math.nan]}))
    assert call(dsh_host).error_code == "INVALID_TOOL_OUTPUT"


@requirement("tools.render-throws", source=TOOLS)
def test_a_failed_rendering_fails_the_call(dsh_host: Scope, observed: Observed) -> None:
    """A `render` that throws gives `INVALID_TOOL_OUTPUT`."""
    dsh_host.ctx.tools.register(replace(sample_tool(), render=fail))
    result = call(dsh_host)
    observed(result=result)
    assert result.error_code == "INVALID_TOOL_OUTPUT"


@requirement("tools.aborted-before", source=TOOLS)
def test_an_aborted_call_does_not_start(dsh_host: Scope) -> None:
    """A call whose signal has fired gives `ABORTED_BEFORE_DISPATCH`, and the tool does not run."""
    trace = watch_tool(dsh_host)
    signal = AbortSignal()
    signal.abort()
    result = dsh_host.ctx.tools.execute(TOOL, {}, signal=signal).result(DEADLINE)
    assert (result.error_code, trace) == ("ABORTED_BEFORE_DISPATCH", [])


@requirement("tools.aborted-while-running", source=TOOLS)
def test_an_abort_waits_for_the_tool(dsh_host: Scope) -> None:
    """An abort reaches a running tool as a signal. The call waits for it, then gives `ABORTED`."""
    started, heard, released = Event(), Event(), Event()

    def linger(_: Json, running: ToolCall) -> bool:
        running.signal.on_abort(heard.set)
        started.set()
        return released.wait(DEADLINE)

    dsh_host.ctx.tools.register(sample_tool(linger))
    signal = AbortSignal()
    result = dsh_host.ctx.tools.execute(TOOL, {}, signal=signal)
    assert started.wait(DEADLINE)
    signal.abort()
    meanwhile = (heard.wait(DEADLINE), result.done())
    released.set()
    assert (meanwhile, result.result(DEADLINE).error_code) == ((True, False), "ABORTED")
