"""Small plugins and tools for requirements to use."""

from collections.abc import Callable
from types import SimpleNamespace

from dshrig.seams.basics import Json, SeamError
from dshrig.seams.context import Context, Effect, Fiber
from dshrig.seams.provider import Scope
from dshrig.seams.tools import Tool, ToolCall, ToolResult

DEADLINE = 10
TOOL = "dshrig_sample"


def mount(ctx: Context, apply: Callable[[Context], Effect], *inject: str) -> Fiber:
    """Returns once the plugin has started or is left waiting."""
    fiber = ctx.plugin(SimpleNamespace(inject=list(inject), apply=lambda own, _: apply(own)))
    fiber.settled().result(DEADLINE)
    return fiber


def noting(trace: list[str], word: str, answer: object = None) -> Callable[..., object]:
    def note(*_: object) -> object:
        trace.append(word)
        return answer

    return note


def fail(*_: object) -> Json:
    raise SeamError("sample failure")


def sample_tool(
    execute: Callable[[Json, ToolCall], Json] = lambda arguments, _: arguments,
    *,
    name: str = TOOL,
    output_schema: Json = None,
) -> Tool:
    return Tool(
        name=name,
        description="A sample.",
        parameters={"type": "object", "properties": {"n": {"type": "integer"}}},
        output_schema={} if output_schema is None else output_schema,
        execute=execute,
        render=lambda *_: [{"type": "text", "text": "rendered"}],
    )


def call(scope: Scope, arguments: Json = None, *, agent: object | None = None) -> ToolResult:
    return scope.ctx.tools.execute(TOOL, arguments or {}, agent=agent).result(DEADLINE)


def watch_tool(scope: Scope) -> list[str]:
    """Registers the sample tool. The list gets "tool" each time that it runs."""
    trace: list[str] = []
    scope.ctx.tools.register(sample_tool(noting(trace, "tool", "done")))
    return trace
