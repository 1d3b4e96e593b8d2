"""`dshrig replay`."""

from typing import Annotated

import typer

from dshrig.base.errors import InputError
from dshrig.cli import options


def replay(
    host: Annotated[
        str | None,
        typer.Argument(metavar="HOST", help="A DSH, or shim for the stand-in host.", show_default=False),
    ] = None,
    only: options.Only = None,
    list_only: options.ListOnly = False,
    expected_failures: options.ExpectedFailures = None,
    json_file: options.JsonFile = None,
    junit_file: options.JunitFile = None,
) -> None:
    """Check the contracts that plugins rely on against one DSH."""
    from dshrig.cli.suites import check_suite, list_suite
    from dshrig.replay.host_suite import CONTRACTS, suite_for

    if list_only:
        raise typer.Exit(list_suite(CONTRACTS, only or (), expected_failures, json_file, junit_file))
    if host is None:
        raise InputError("There is no host to replay on. Name a DSH version, a folder, latest or shim.")
    raise typer.Exit(
        check_suite(
            lambda progress: suite_for(host, progress), only or (), expected_failures, json_file, junit_file
        )
    )
