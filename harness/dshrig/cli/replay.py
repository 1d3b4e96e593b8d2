"""`dshrig replay`."""

from typing import Annotated

import typer

from dshrig.base.errors import InputError
from dshrig.cli import options
from dshrig.cli.grouping import grouped


@grouped
def replay(
    host: Annotated[
        str | None,
        typer.Argument(metavar="HOST", help="A DSH, or shim for the stand-in host.", show_default=False),
    ] = None,
    *,
    asked: options.SuiteOptions,
) -> None:
    """Check the contracts that plugins rely on against one DSH."""
    from dshrig.cli.suites import check_suite, list_suite
    from dshrig.replay.host_suite import CONTRACTS, suite_for

    if asked.list_only:
        raise typer.Exit(list_suite(CONTRACTS, asked))
    if host is None:
        raise InputError("There is no host to replay on. Name a DSH version, a folder, latest or shim.")
    raise typer.Exit(check_suite(lambda progress: suite_for(host, progress), asked))
