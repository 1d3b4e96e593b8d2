"""`dshrig reclaim`."""

from pathlib import Path
from typing import Annotated

import typer

from dshrig.base.errors import Unavailable
from dshrig.reports.inert import one_line


def reclaim(
    state_dir: Annotated[
        Path | None,
        typer.Option(
            "--state-dir", metavar="DIR", help="Where the records are. Default: $DSH_HOME/.dsh-wolfram."
        ),
    ] = None,
) -> None:
    """End the processes that a killed dshrig-supervise left behind."""
    from dshrig.reference.wolfram.supervisor import options
    from dshrig.reference.wolfram.supervisor import reclaim as orphans

    folder = state_dir.expanduser() if state_dir else options.default_state_dir()
    outcomes = orphans.reclaim(folder)
    for outcome in outcomes:
        typer.echo(one_line(f"{outcome.record.name}: {outcome.result}: {outcome.detail}"))
    if not outcomes:
        typer.echo(one_line(f"No records in {folder}."))
    if any(outcome.result == "doubtful" for outcome in outcomes):
        raise typer.Exit(Unavailable.exit_code)
