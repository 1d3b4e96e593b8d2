"""The consoles that commands write to: results on stdout, progress on stderr."""

import errno
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.text import Text

from dshrig.base.progress import Progress
from dshrig.reports.inert import encodable, exact_line, one_line


class OutputConsole(Console):
    def on_broken_pipe(self) -> None:
        """Carry on in silence after `| head`. Rich would exit 1, which reads as a regression."""
        self.quiet = True
        # Python flushes the stream once more as it exits, and changes the exit code if that fails.
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())

    def _write_buffer(self) -> None:
        try:
            super()._write_buffer()
        except OSError as error:
            # How Windows says that the reader of a pipe has left.
            if error.errno == errno.EINVAL and stat.S_ISFIFO(os.fstat(self.file.fileno()).st_mode):
                raise BrokenPipeError from error
            raise


def show_lines(lines: Iterable[str]) -> None:
    console = OutputConsole()
    if text := "".join(f"{exact_line(line)}\n" for line in lines):
        console.out(encodable(text, console.encoding), highlight=False, end="")


@contextmanager
def progress_display() -> Iterator[Progress]:
    """Show steps from any thread: a spinner with the time so far on a terminal, plain lines elsewhere."""
    console = OutputConsole(stderr=True)
    if not console.is_interactive:
        yield lambda step: console.print(Text(one_line(step)), soft_wrap=True)
        return

    from rich import progress as bars
    from rich.table import Column

    with bars.Progress(
        bars.SpinnerColumn("line"),
        bars.TimeElapsedColumn(),
        bars.TextColumn("{task.description}", markup=False, table_column=Column(ratio=1, no_wrap=True)),
        console=console,
        transient=True,
        expand=True,
        redirect_stdout=False,
    ) as spinner:
        task = spinner.add_task("Starting", total=None)
        yield lambda step: spinner.update(task, description=one_line(step))
