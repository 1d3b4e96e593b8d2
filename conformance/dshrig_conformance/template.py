"""A command line that the user typed, with placeholders. No shell ever sees it."""

import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from dshrig.base.errors import InputError

_PLACEHOLDER = re.compile(r"(?<!\$)\{([\w-]+)\}")


@dataclass(frozen=True)
class Template:
    option: str
    words: tuple[str, ...]

    def has(self, placeholder: str) -> bool:
        return any(placeholder in _PLACEHOLDER.findall(word) for word in self.words)

    def fill(self, **values: object) -> list[str]:
        """A value stays inside its word, whatever spaces and quotes it holds."""
        return [
            _PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), word) for word in self.words
        ]


def and_said(stderr: bytes) -> str:
    """Ends a sentence on how the command failed."""
    said = " ".join(stderr.decode(errors="replace").split())[-600:]
    return f" and said {said!r}" if said else ""


def parse_template(option: str, text: str, placeholders: Sequence[str] = ()) -> Template:
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if sys.platform == "win32":
        # Both are ordinary characters of a path there.
        lexer.escape, lexer.quotes = "", '"'
    try:
        words = list(lexer)
    except ValueError as error:
        raise InputError(f"{option} cannot be split into words: {error}. Check its quotes.") from None
    if not words:
        raise InputError(f"{option} is empty. Give a command, or leave the option out.")
    # Other braces may be the command's own, as in a line of JavaScript.
    for name in _PLACEHOLDER.findall(text):
        if name not in placeholders and (meant := get_close_matches(name.lower(), placeholders, 1, 0.7)):
            raise InputError(f"{option} has the unknown placeholder {{{name}}}. Write {{{meant[0]}}}.")
    program = shutil.which(words[0])
    if not program:
        raise InputError(
            f"{option} does not start: {words[0]!r} is not an executable file, and not on PATH. "
            "Correct it, and put a path with spaces in double quotes."
        )
    return Template(option, (program, *words[1:]))
