"""`dshrig wsl`: the guard and the path translator, on commands that are never run."""

import io
import json
import sys
from collections.abc import Callable, Iterator
from typing import Annotated

import typer

from dshrig.base.errors import InputError
from dshrig.inputs.user_files import encoding_of
from dshrig.reports.inert import one_line

app = typer.Typer(help="Judge or translate a bash command for WSL, without running it.", no_args_is_help=True)

Command = Annotated[str | None, typer.Argument(metavar="[COMMAND]", help="In quotes, as one argument.")]
Jsonl = Annotated[
    bool, typer.Option("--jsonl", help='Answer each line {"command": ...} of stdin with a line of JSON.')
]
Answer = dict[str, object]

_MAX_LINE_CHARACTERS = 32 * 2**20
_FORM = 'Write each line as {"command": "..."} in UTF-8, with every backslash doubled.'


@app.command()
def guard(command: Command = None, jsonl: Jsonl = False) -> None:
    """Say whether a command is destructive. For one command, exit 1 if it is."""
    from dshrig.reference.wsl.guard import judge

    def answer(command: str) -> Answer:
        reason = judge(command)
        return {"dangerous": reason is not None, "reason": reason}

    _require_one_source(command, jsonl)
    if command is None:
        _answer_lines(answer, lambda cause: {"dangerous": True, "reason": cause, "error": cause})
    elif reason := judge(command):
        _print(one_line(f"refused: {reason}"))
        raise typer.Exit(1)
    else:
        _print("allowed")


@app.command()
def translate(
    command: Command = None,
    jsonl: Jsonl = False,
    distro: Annotated[
        str | None, typer.Option(metavar="NAME", help="Where it will run. Another's UNC path is refused.")
    ] = None,
) -> None:
    """Print a command with its Windows paths as WSL names them."""
    from dshrig.reference.wsl.paths import translate_command

    _require_one_source(command, jsonl)
    if command is None:
        _answer_lines(
            lambda command: {"command": translate_command(command, distro=distro)},
            lambda cause: {"error": cause},
        )
    else:
        _print(translate_command(command, distro=distro))


def _require_one_source(command: str | None, jsonl: bool) -> None:
    if jsonl == (command is not None):
        raise InputError("Give either one command, in quotes, or --jsonl with the commands on stdin.")


def _answer_lines(answer: Callable[[str], Answer], refusal: Callable[[str], Answer]) -> None:
    number = refused = 0
    for line in _lines():
        number += 1
        try:
            if (command := _command_in(line)) is not None:
                _print(json.dumps(answer(command)))
        except InputError as error:
            refused += 1
            _print(json.dumps(refusal(f"Line {number}: {error}")))
    if refused:
        raise InputError(f'{refused} of {number} lines could not be answered. See "error" in the output.')


def _lines() -> Iterator[str]:
    """Of a line past the limit, only enough to tell that."""
    stdin = io.BufferedReader(io.FileIO(sys.stdin.fileno(), closefd=False))
    text = io.TextIOWrapper(stdin, encoding_of(stdin.peek(4)), "surrogateescape", newline="\n")
    try:
        while line := text.readline(_MAX_LINE_CHARACTERS + 1):
            yield line
            while line and not line.endswith("\n"):
                line = text.readline(_MAX_LINE_CHARACTERS)
    except UnicodeError as error:
        raise InputError(f"The input is cut short or is not text ({error}). {_FORM}") from None


def _command_in(line: str) -> str | None:
    """None for a blank line."""
    if len(line) > _MAX_LINE_CHARACTERS:
        raise InputError(
            f"It is longer than {_MAX_LINE_CHARACTERS:,} characters. Put the command's data in a file."
        )
    try:
        # Fails on the bytes that were no text, and drops the BOM of each of several joined files.
        text = line.encode(errors="surrogateescape").decode("utf-8-sig")
        if not text.strip():
            return None
        request = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"It cannot be read as JSON ({error}). {_FORM}") from None
    command = request.get("command") if isinstance(request, dict) else None
    if not isinstance(command, str):
        raise InputError(f'It has no "command" that is a string. {_FORM}')
    return command


def _print(text: str) -> None:
    """As bytes: a console's code page would lose characters, and Windows would add a CR to each line."""
    sys.stdout.buffer.write(text.encode("utf-8", sys.getfilesystemencodeerrors()) + b"\n")
    sys.stdout.buffer.flush()
