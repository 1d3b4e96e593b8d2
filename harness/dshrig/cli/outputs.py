"""The forms in which a report or a matrix was asked for."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from dshrig.cli.display import OutputConsole
from dshrig.errors import InputError
from dshrig.reports.annotations import show_annotations
from dshrig.reports.files import claim_paths
from dshrig.reports.json_file import write_json
from dshrig.reports.junit import write_junit
from dshrig.reports.markdown import is_job_summary, write_markdown
from dshrig.reports.matrix import Matrix
from dshrig.reports.model import Report
from dshrig.reports.redaction import redacted
from dshrig.reports.terminal import show_report


@dataclass(frozen=True)
class Outputs:
    json_file: Path | None = None
    junit_file: Path | None = None
    html_file: Path | None = None
    markdown_file: Path | None = None
    annotations: bool = False

    def claim(self, inputs: Iterable[Path | None] = ()) -> None:
        """Call it first, so that no later refusal leaves an earlier run's report. `inputs` are spared."""
        paths = [
            path for path in (self.json_file, self.junit_file, self.html_file, self.markdown_file) if path
        ]
        read = {path.resolve() for path in inputs if path}
        spared = [path for path in paths if path.suffix.lower() == ".toml" or path.resolve() in read]
        claim_paths([path for path in paths if path not in spared and not self._is_appended_to(path)])
        if spared:
            is_input = spared[0].suffix.lower() != ".toml"
            problem = "is read by this command" if is_input else "is named like a settings file"
            raise InputError(f"{spared[0]} {problem}. Give the report a name of its own.")

    def _is_appended_to(self, path: Path) -> bool:
        return path is self.markdown_file and is_job_summary(path)

    def deliver(self, result: Report | Matrix) -> None:
        result = redacted(result)
        writers: list[tuple[Path | None, Callable[[Report | Matrix, Path], None]]] = [
            (self.markdown_file, write_markdown),
            (self.html_file, _write_html),
            (self.junit_file, _write_junit),
            (self.json_file, write_json),
        ]
        # The stack runs them last to first, and a fault in one form does not cost the user the others.
        with ExitStack() as forms:
            if self.annotations:
                forms.callback(show_annotations, result, OutputConsole())
            forms.callback(_show, result)
            for path, write in writers:
                if path:
                    forms.callback(write, result, path)


def _write_html(result: Report | Matrix, path: Path) -> None:
    from dshrig.reports.html import write_html

    write_html(result, path)


def _write_junit(result: Report | Matrix, path: Path) -> None:
    if isinstance(result, Report):
        write_junit(result, path)
    else:
        from dshrig.reports.matrix_junit import write_matrix_junit

        write_matrix_junit(result, path)


def _show(result: Report | Matrix) -> None:
    if isinstance(result, Report):
        show_report(result, OutputConsole())
    else:
        from dshrig.reports.matrix_terminal import show_matrix

        show_matrix(result, OutputConsole())
