"""`dshrig scan`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from dshrig.cli import options
from dshrig.cli.outputs import Outputs


class RuleSet(StrEnum):
    DEFAULT = "default"
    CLAT = "clat-v2"


def scan(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A checkout, or the folder of one package.")],
    rules: Annotated[
        RuleSet, typer.Option("--rules", help="clat-v2 follows CLAT's scanner, to compare results.")
    ] = RuleSet.DEFAULT,
    one_package: Annotated[
        bool, typer.Option("--package", help="Scan DIR as one package, even if it holds others.")
    ] = False,
    json_file: options.JsonFile = None,
) -> None:
    """Tell how much of each plugin would work outside DSH, without running it."""
    outputs = Outputs(json_file)
    outputs.claim()

    from dshrig.cli.display import show_lines
    from dshrig.portability import scan as scanner
    from dshrig.portability.scan.terminal import scan_lines

    found = scanner.scan(folder, "clat-v2" if rules is RuleSet.CLAT else "default", one_package=one_package)
    outputs.deliver(found, lambda result, _console: show_lines(scan_lines(result)))
