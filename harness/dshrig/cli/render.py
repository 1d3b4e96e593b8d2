"""`dshrig render`."""

from pathlib import Path
from typing import Annotated

import typer

from dshrig.cli import options


def render(
    report: Annotated[
        Path, typer.Argument(metavar="REPORT.json", help="What gate, check or matrix wrote with --json.")
    ],
    json_file: options.JsonFile = None,
    junit_file: options.JunitFile = None,
    html_file: options.HtmlFile = None,
    markdown_file: options.MarkdownFile = None,
    annotations: options.Annotations = False,
) -> None:
    """Show a stored report again, and exit as its run did."""
    from dshrig.cli.outputs import Outputs
    from dshrig.reports.json_file import read_any

    # Before any file is claimed: with the two names swapped, that would remove the only report.
    result = read_any(report)
    outputs = Outputs(json_file, junit_file, html_file, markdown_file, annotations)
    outputs.claim([report])
    outputs.deliver(result)
    raise typer.Exit(result.exit_code)
