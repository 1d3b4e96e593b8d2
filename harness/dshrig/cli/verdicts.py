"""Deliver the verdicts of a gate, a check or a matrix, and exit with them."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import typer
from rich.console import Console

from dshrig.base.errors import InputError
from dshrig.cli.outputs import Outputs
from dshrig.reports.annotations import show_annotations
from dshrig.reports.json_file import read_any
from dshrig.reports.junit import write_junit
from dshrig.reports.markdown import write_markdown
from dshrig.reports.matrix import Matrix
from dshrig.reports.matrix_junit import write_matrix_junit
from dshrig.reports.matrix_terminal import show_matrix
from dshrig.reports.model import Report
from dshrig.reports.overview import Overview, overview_of
from dshrig.reports.terminal import show_report


def conclude(result: Report | Matrix, outputs: Outputs) -> NoReturn:
    made: list[Overview] = []

    def overview(redacted: Report | Matrix) -> Overview:
        """Once for all forms, as it reads every text of the result."""
        if not made:
            made.append(overview_of(redacted))
        return made[0]

    def show(result: Report | Matrix, console: Console) -> None:
        if isinstance(result, Report):
            show_report(result, console, verbose=outputs.verbose)
        else:
            show_matrix(result, console, verbose=outputs.verbose)
        if outputs.annotations:
            show_annotations(overview(result), console)

    outputs.deliver(
        result,
        show,
        junit=_write_junit,
        html=lambda redacted, path: _write_html(overview(redacted), path),
        markdown=lambda redacted, path: write_markdown(overview(redacted), path),
    )
    raise typer.Exit(result.exit_code)


def conclude_stored(result: Report | Matrix, files: Sequence[Path], outputs: Outputs) -> NoReturn:
    """The outputs are claimed only once `files` have been read: with two names swapped, one is an input."""
    shard = result.shard if isinstance(result, Matrix) else None
    for path in outputs.files:
        if _shard_in(path) not in (None, shard):
            raise InputError(f"{path} holds a shard of a matrix. Give the report a name of its own.")
    outputs.claim(files)
    conclude(result, outputs)


def _shard_in(path: Path) -> str | None:
    with suppress(InputError, OSError):
        if path.is_file() and isinstance(stored := read_any(path), Matrix):
            return stored.shard
    return None


def _write_junit(result: Report | Matrix, path: Path) -> None:
    if isinstance(result, Report):
        write_junit(result, path)
    else:
        write_matrix_junit(result, path)


def _write_html(overview: Overview, path: Path) -> None:
    # Jinja is slow to import.
    from dshrig.reports.html import write_html

    write_html(overview, path)
