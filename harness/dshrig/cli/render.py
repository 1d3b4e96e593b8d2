"""`dshrig render`."""

from pathlib import Path
from typing import Annotated

import typer

from dshrig.cli.catalogue import Catalogue
from dshrig.cli.grouping import grouped
from dshrig.cli.outputs import Outputs


@grouped
def render(
    report: Annotated[
        Path, typer.Argument(metavar="REPORT.json", help="What gate, check or matrix wrote with --json.")
    ],
    *,
    catalogue: Catalogue,
    outputs: Outputs,
) -> None:
    """Show a stored report again, and exit as its run did."""
    from dshrig.reports.json_file import read_any

    catalogue.conclude_stored(read_any(report), [report], outputs)
