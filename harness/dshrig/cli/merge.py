"""`dshrig merge`."""

from pathlib import Path
from typing import Annotated

import typer

from dshrig.cli.catalogue import Catalogue
from dshrig.cli.grouping import grouped
from dshrig.cli.outputs import Outputs


@grouped
def merge(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE", help="What `dshrig matrix --shard I/N --json` wrote.")
    ],
    *,
    catalogue: Catalogue,
    outputs: Outputs,
) -> None:
    """Join the shards of a matrix."""
    from dshrig.matrix.merge import merge as join
    from dshrig.reports.json_file import read_any

    catalogue.conclude_stored(join({path: read_any(path) for path in files}), files, outputs)
