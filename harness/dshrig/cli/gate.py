"""`dshrig gate`."""

from typing import Annotated

import typer

from dshrig.cli import options
from dshrig.cli.grouping import grouped
from dshrig.cli.judging import Judging, between, judge
from dshrig.cli.outputs import Outputs


@grouped
def gate(
    plugins: options.Plugins = None,
    profile: options.Profile = None,
    baseline: Annotated[
        str | None, typer.Option("--from", metavar="HOST", help="The DSH you run. Default: installed.")
    ] = None,
    target: Annotated[
        str | None, typer.Option("--to", metavar="HOST", help="The DSH to move to. Default: latest.")
    ] = None,
    plan: Annotated[
        bool, typer.Option("--plan", help="End with a gated plan that gets the profile onto the target.")
    ] = False,
    *,
    judging: Judging,
    outputs: Outputs,
) -> None:
    """Show what breaks when plugins move from one DSH to another."""
    judge(between(judging.request(plugins, profile, outputs), baseline, target), outputs, plan=plan)
