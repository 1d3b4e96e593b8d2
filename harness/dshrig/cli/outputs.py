"""The forms in which a result was asked for."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from dshrig.cli import options

if TYPE_CHECKING:
    from rich.console import Console

Result = TypeVar("Result")


@dataclass(frozen=True)
class Outputs:
    json_file: options.JsonFile = None
    junit_file: options.JunitFile = None
    html_file: options.HtmlFile = None
    markdown_file: options.MarkdownFile = None
    annotations: options.Annotations = False
    verbose: options.Verbose = False

    @property
    def files(self) -> list[Path]:
        """Those that are replaced. A job summary is added to."""
        from dshrig.reports.markdown import is_job_summary

        markdown = None if self.markdown_file and is_job_summary(self.markdown_file) else self.markdown_file
        return [path for path in (self.json_file, self.junit_file, self.html_file, markdown) if path]

    def claim(self, inputs: Iterable[str | Path | None] = ()) -> None:
        """Call it early, so that no later refusal leaves an earlier run's report. `inputs` are spared."""
        from dshrig.reports.files import claim_paths

        claim_paths(self.files, inputs)

    def deliver(
        self,
        result: Result,
        show: Callable[[Result, "Console"], None],
        *,
        junit: Callable[[Result, Path], None] | None = None,
        html: Callable[[Result, Path], None] | None = None,
        markdown: Callable[[Result, Path], None] | None = None,
    ) -> None:
        from dshrig.cli.display import OutputConsole
        from dshrig.reports.json_file import write_json
        from dshrig.reports.redaction import redacted

        result = redacted(result)
        writers = [
            (self.markdown_file, markdown),
            (self.html_file, html),
            (self.junit_file, junit),
            (self.json_file, write_json),
        ]
        # The stack runs them last to first, and a fault in one form does not cost the user the others.
        with ExitStack() as forms:
            forms.callback(show, result, OutputConsole())
            for path, write in writers:
                if path and write:
                    forms.callback(write, result, path)
