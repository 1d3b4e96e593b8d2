"""Turn whatever stops a command into a line on stderr and an exit code that is not a verdict."""

import contextlib
import sys
from pathlib import Path
from typing import Any

import typer
from typer.core import TyperGroup

from dshrig.base.errors import DshrigError, Unavailable
from dshrig.reports.inert import one_line

INTERRUPTED = 130


class GuardedGroup(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        from dshrig.process.tree import ending_on_signal

        try:
            with ending_on_signal():
                return super().invoke(ctx)
        # Left to typer, Ctrl-C says nothing, and a broken pipe or a cut stream exits 1 like a regression.
        except (KeyboardInterrupt, OSError, EOFError) as error:
            raise typer.Exit(explain(error)) from error


def explain(error: BaseException) -> int:
    """Say what went wrong, and return the exit code."""
    from dshrig.reports.redaction import redact

    code = Unavailable.exit_code
    match error:
        case KeyboardInterrupt():
            sentence, code = "Interrupted.", INTERRUPTED
        case DshrigError():
            sentence, code = str(error), error.exit_code
        case BrokenPipeError():
            # The reader has seen enough, as `head` does.
            return code
        case OSError():
            subject = f" ({error.filename})" if error.filename else ""
            sentence = f"{error.strerror or error}{subject}. Put that right and run the command again."
        case _:
            sentence = f"Internal error{_origin(error)}: {error!r}. Please report it, with the command."
    # The full disk that stopped the run may be the one that stderr is written to.
    with contextlib.suppress(OSError):
        print(f"dshrig: {one_line(redact(sentence))}", file=sys.stderr)
    return code


def _origin(error: BaseException) -> str:
    import traceback

    package = Path(__file__).parents[1]
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if Path(frame.filename).is_relative_to(package)]
    return f" at {Path(own[-1].filename).relative_to(package).as_posix()}:{own[-1].lineno}" if own else ""
