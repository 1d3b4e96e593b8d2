"""`dshrig gate`."""

from dataclasses import replace
from typing import Annotated

import typer

from dshrig.cli import options
from dshrig.cli.grouping import grouped
from dshrig.cli.judging import Judging, first_given, judge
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
    request = judging.request(plugins, profile, outputs)
    config = request.config
    baseline = first_given(baseline, config.baseline if config else None, "installed")
    target = first_given(target, config.target if config else None, "latest")
    request = replace(request, baseline=baseline, target=target)
    if not plan:
        judge(request, outputs)

    from dshrig.cli.display import progress_display
    from dshrig.cli.verdicts import conclude
    from dshrig.upgrade.run import run_plan

    with progress_display() as progress:
        report = run_plan(request, progress)
    conclude(report, outputs)
