"""The options of a catalogue, which `matrix`, `merge` and `render` share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from dshrig.base.errors import InputError
from dshrig.cli.outputs import Outputs

if TYPE_CHECKING:
    from dshrig.matrix.index import Index
    from dshrig.reports.matrix import Matrix
    from dshrig.reports.model import Report


@dataclass(frozen=True)
class Catalogue:
    index_file: Annotated[
        Path | None,
        typer.Option("--index", metavar="FILE", help="A catalogue: DSH's market index, or one spec a line."),
    ] = None
    proven_file: Annotated[
        Path | None,
        typer.Option("--write-index", metavar="FILE", help="Write the market index with the proven ranges."),
    ] = None
    badges: Annotated[
        Path | None, typer.Option("--badges", metavar="FOLDER", help="Write a badge for each plugin.")
    ] = None
    last_file: Annotated[
        Path | None,
        typer.Option("--since", metavar="LAST.json", help="Show what broke or was mended since that matrix."),
    ] = None

    def spare(self, outputs: Outputs, stored: Sequence[Path] = ()) -> None:
        """Call it before the reports are claimed, which removes an earlier run's."""
        read = {path.resolve() for path in (self.index_file, self.last_file) if path}
        for path in outputs.files:
            if path.resolve() in read:
                raise InputError(f"{path} is read by this command. Give the report a name of its own.")
        taken = read.union(path.resolve() for path in (*stored, *outputs.files))
        if self.proven_file and self.proven_file.resolve() in taken:
            raise InputError(f"{self.proven_file} is named twice. Give --write-index a file of its own.")

    def open(self, beside: Sequence[str] = ()) -> "Opened":
        """Refuses now what would otherwise show only after hours."""
        from dshrig.matrix.index import read_index
        from dshrig.reports.files import claim_paths
        from dshrig.reports.json_file import read_any

        index = read_index(self.index_file, beside) if self.index_file else None
        if self.proven_file and not (index and index.market):
            raise InputError("--write-index needs a market index to start from. Name it with --index.")
        claim_paths([self.proven_file] if self.proven_file else [])
        try:
            if self.badges:
                self.badges.mkdir(parents=True, exist_ok=True)
                TemporaryFile(dir=self.badges).close()
        except OSError as error:
            raise InputError(f"Cannot write badges to {self.badges} ({error.strerror}).") from error
        last = _matrix(read_any(self.last_file), self.last_file) if self.last_file else None
        return Opened(self, index, last)

    def conclude_stored(self, result: "Report | Matrix", files: Sequence[Path], outputs: Outputs) -> NoReturn:
        from dshrig.cli.verdicts import conclude_stored

        if result.command != "matrix" and self == Catalogue():
            conclude_stored(result, files, outputs)
        self.spare(outputs, files)
        matrix = _matrix(result, files[0])
        with self.open().publishing(matrix) as summed_up:
            conclude_stored(summed_up, files, outputs)


@dataclass(frozen=True)
class Opened:
    options: Catalogue
    index: "Index | None"
    last: "Matrix | None"

    @contextmanager
    def publishing(self, matrix: "Matrix") -> Iterator["Matrix"]:
        """Gives the matrix to report. The rest is written last, as it can be made again from the report."""
        from msgspec.structs import replace

        from dshrig.matrix.since import since
        from dshrig.reports.root_causes import root_causes

        shifts = since(self.last, matrix) if self.last else matrix.since
        try:
            yield replace(matrix, causes=root_causes(matrix), since=shifts)
        except typer.Exit:
            self._publish(matrix)
            raise

    def _publish(self, matrix: "Matrix") -> None:
        from dshrig.matrix.publish import write_badges, write_index

        if self.options.proven_file and self.index and self.index.market:
            write_index(matrix, self.index.market, self.options.proven_file)
        if self.options.badges:
            write_badges(matrix, self.options.badges)


def _matrix(result: "Report | Matrix", path: Path) -> "Matrix":
    from dshrig.reports.matrix import Matrix

    if not isinstance(result, Matrix):
        raise InputError(f"{path} is no matrix. Name a file that `dshrig matrix --json` wrote.")
    return result
