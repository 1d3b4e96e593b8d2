"""`dshrig check`."""

from dataclasses import replace
from typing import Annotated

import typer

from dshrig.cli import options
from dshrig.cli.grouping import grouped
from dshrig.cli.judging import Judging, first_given, judge
from dshrig.cli.outputs import Outputs


@grouped
def check(
    plugins: options.Plugins = None,
    profile: options.Profile = None,
    target: Annotated[
        str | None, typer.Option("--host", metavar="HOST", help="The DSH to run on. Default: installed.")
    ] = None,
    *,
    judging: Judging,
    outputs: Outputs,
) -> None:
    """Show whether plugins work on one DSH."""
    request = judging.request(plugins, profile, outputs)
    config = request.config
    target = first_given(target, config.host if config else None, "installed")
    judge(replace(request, target=target), outputs)
