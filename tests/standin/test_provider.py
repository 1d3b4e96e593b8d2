"""What is particular to the stand-in."""

import pytest

from dshrig.seams.basics import SeamMissing
from dshrig_conformance.host.plugin_samples import DEADLINE, call, mount, sample_tool


def test_javascript_is_a_missing_seam(stand_in, tmp_path):
    with stand_in.scope() as scope:
        with pytest.raises(SeamMissing, match="real host"):
            scope.load(tmp_path)
        with pytest.raises(SeamMissing, match="real host"):
            scope.ctx.import_plugin("@deepseek-ai/dsh-mcp-client")


def test_scopes_share_nothing(stand_in):
    with stand_in.scope() as first, stand_in.scope() as second:
        first.ctx.tools.register(sample_tool())
        assert second.ctx.tools.schemas() == []


def test_a_bare_scope_takes_its_home_from_its_environment(stand_in, tmp_path):
    with stand_in.bare_scope({"DSH_HOME": str(tmp_path)}) as scope:
        scope.ctx.tools.register(sample_tool(lambda _, running: scope.ctx.shell_env().collect(running)))
        assert call(scope).value["DSH_HOME"] == str(tmp_path)


def test_a_failed_check_inside_a_plugin_reaches_the_test(stand_in):
    with stand_in.scope() as scope, pytest.raises(pytest.fail.Exception, match="inside"):
        mount(scope.ctx, lambda _: pytest.fail("inside"))


@pytest.mark.parametrize("name", ["stand_in", pytest.param("real", marks=pytest.mark.real_host)])
@pytest.mark.usefixtures("release")
def test_async_functions_are_promises(request, name):
    trace = []

    async def undo():
        trace.append("undone")

    async def double(number, *_):
        return number * 2

    async def plugin(ctx):
        ctx.on("dshrig/double", double)
        ctx.tools.register(sample_tool(lambda arguments, _: double(arguments["n"])))
        return undo

    with request.getfixturevalue(name).scope() as scope:
        fiber = mount(scope.ctx, plugin)
        trace.append(scope.ctx.serial("dshrig/double", 1).result(DEADLINE))
        trace.append(call(scope, {"n": 2}).value)
        fiber.dispose().result(DEADLINE)
    assert trace == [2, 4, "undone"]
