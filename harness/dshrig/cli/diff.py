"""`dshrig diff`."""

from typing import Annotated

import typer

from dshrig.cli import options
from dshrig.cli.outputs import Outputs


def diff(
    baseline: Annotated[str, typer.Argument(metavar="HOST", help="The DSH to compare from.")],
    target: Annotated[str, typer.Argument(metavar="HOST", help="The DSH to compare to.")],
    match: Annotated[
        str | None, typer.Option("--match", metavar="TEXT", help="Show only the changes that mention TEXT.")
    ] = None,
    no_replay: Annotated[bool, typer.Option("--no-replay", help="Do not compare behaviour.")] = False,
    json_file: options.JsonFile = None,
) -> None:
    """Show what changed for plugin authors between two DSH builds."""
    outputs = Outputs(json_file)
    outputs.claim()

    from dshrig.checks.api.observe import live_of
    from dshrig.cli.display import progress_display
    from dshrig.diff.run import run_diff
    from dshrig.reports.diff_terminal import show_diff

    with progress_display() as progress:
        found = run_diff(baseline, target, progress, replay=not no_replay, observe=live_of)
    outputs.deliver(found, lambda diff, console: show_diff(diff, console, match))
