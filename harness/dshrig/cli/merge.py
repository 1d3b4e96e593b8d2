"""`dshrig merge`."""

from pathlib import Path
from typing import Annotated

import typer

from dshrig.cli import options


def merge(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE", help="What `dshrig matrix --shard I/N --json` wrote.")
    ],
    json_file: options.JsonFile = None,
    junit_file: options.JunitFile = None,
    html_file: options.HtmlFile = None,
    markdown_file: options.MarkdownFile = None,
    annotations: options.Annotations = False,
) -> None:
    """Join the shards of a matrix."""
    from dshrig.cli.outputs import Outputs
    from dshrig.hunt.matrix.merge import merge as join
    from dshrig.reports.json_file import read_any

    outputs = Outputs(json_file, junit_file, html_file, markdown_file, annotations)
    outputs.claim(files)
    result = join({path: read_any(path) for path in files})
    outputs.deliver(result)
    raise typer.Exit(result.exit_code)
