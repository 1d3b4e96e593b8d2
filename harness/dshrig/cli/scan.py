"""`dshrig scan`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from dshrig.cli import options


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
    from dshrig.reports.files import claim_path, write_atomically

    if json_file:
        claim_path(json_file)

    import msgspec

    from dshrig.cli.display import OutputConsole
    from dshrig.portability import scan as scanner
    from dshrig.portability.scan.terminal import scan_lines
    from dshrig.reports.inert import visible, without_ci_commands

    found = scanner.scan(folder, "clat-v2" if rules is RuleSet.CLAT else "default", one_package=one_package)
    if json_file:
        write_atomically(json_file, msgspec.json.format(msgspec.json.encode(found)) + b"\n")
    lines = (without_ci_commands(visible(line).replace("\n", " ")) for line in scan_lines(found))
    console = OutputConsole()
    shown = "\n".join(lines).encode(console.encoding, "backslashreplace").decode(console.encoding)
    console.out(shown, highlight=False)
