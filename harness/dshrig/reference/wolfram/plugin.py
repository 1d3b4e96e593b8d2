"""The integration plugin: mount this module with `ctx.plugin`.

The policy has no plugin or settings of its own, so the client cannot run without it or under another name.
"""

from collections.abc import Iterator
from concurrent.futures import Future
from pathlib import Path

from dshrig.base.errors import DshrigError, Unavailable
from dshrig.reference.wolfram.launch import plan_launch
from dshrig.reference.wolfram.machine import Machine
from dshrig.reference.wolfram.policy import Table, enforce
from dshrig.reference.wolfram.settings import read_settings
from dshrig.reference.wolfram.supervisor.reclaim import reclaim
from dshrig.seams.basics import Disposer, Json, SeamMissing, in_background
from dshrig.seams.context import Context, Fiber, HostPlugin

MCP_CLIENT = "@deepseek-ai/dsh-mcp-client"

name = "wolfram"
inject = ("tools",)


def apply(ctx: Context, config: Json) -> Future[None]:
    settings = read_settings(config)

    def start() -> None:
        launch = plan_launch(settings, Machine())
        ctx.logger.info(f"Wolfram kernel {launch.kernel.path}, from {launch.kernel.source}")
        for warning in launch.warnings:
            ctx.logger.warn(warning)
        mount(ctx, launch.client, launch.policy, launch.state_dir)

    # Discovery may start a kernel, and the host must not wait for that.
    return in_background(start)


def mount(ctx: Context, client_config: Json, policy: Table, state_dir: Path) -> None:
    """Returns once the kernel's tools are there."""
    client = _checked_client(ctx)
    _sweep(ctx, state_dir)
    mounted: list[Fiber] = []

    # One effect, undone in reverse, so that the policy outlasts the tools.
    def steps() -> Iterator[Disposer]:
        yield lambda: in_background(lambda: _sweep(ctx, state_dir))
        yield from enforce(ctx.tools, policy)
        mounted.append(ctx.plugin(client, client_config))
        yield mounted[0].dispose

    ctx.effect(steps)
    mounted[0].settled().result()


def _checked_client(ctx: Context) -> HostPlugin:
    remedy = "Use a DSH release on which `dshrig replay` passes."
    try:
        client = ctx.import_plugin(MCP_CLIENT)
    except SeamMissing as missing:
        raise Unavailable(f"The Wolfram plugin needs {MCP_CLIENT}. {missing}. {remedy}") from None
    if client.exports.get("apply") != "function" or "tools" not in client.inject:
        raise Unavailable(f"{MCP_CLIENT} no longer exports `apply` and injects `tools`. {remedy}")
    return client


def _sweep(ctx: Context, state_dir: Path) -> None:
    """A safety net: its failure is no reason to go without the kernel."""
    try:
        for outcome in reclaim(state_dir):
            if outcome.result in ("corrupt", "doubtful"):
                ctx.logger.warn(f"{outcome.record} is {outcome.result}: {outcome.detail}")
    except (DshrigError, OSError) as error:
        ctx.logger.warn(f"Could not reclaim orphaned Wolfram kernels in {state_dir}: {error}")
