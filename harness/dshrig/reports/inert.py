"""Make other people's text safe to show in a terminal, a CI log or XML."""

import re
import unicodedata

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
# Controls, invisible formatting such as bidi overrides, lone surrogates, line and paragraph separators.
_HIDDEN_CATEGORIES = {"Cc", "Cf", "Cs", "Zl", "Zp"}
_NOT_IN_XML = "\ufffe\uffff"
# CI runners obey `##[`, `##vso[` and `##teamcity[` anywhere in a line, and `::` after any indent.
_TAGGED_COMMAND = re.compile(r"(##\w*)\[")
_LEADING_COMMAND = re.compile(r"^(\s*)::")


def visible(text: str) -> str:
    """Keep the line breaks, drop colour codes, and spell out every character that acts or hides."""
    text = without_colour(text).replace("\r\n", "\n").replace("\t", " ")
    return text if text.replace("\n", "").isprintable() else "".join(map(_spelled, text))


def without_colour(text: str) -> str:
    return _COLOUR.sub("", text)


def one_line(text: str) -> str:
    """Text that can be printed as a line, or as part of one."""
    return without_ci_commands(" ".join(visible(text).split()))


def exact_line(text: str) -> str:
    """Like `one_line`, for a path, a command or a table, whose spaces matter."""
    return without_ci_commands(visible(text).replace("\n", r"\n"))


def encodable(text: str, encoding: str) -> str:
    return text.encode(encoding, "backslashreplace").decode(encoding)


def shortened(text: str, limit: int) -> str:
    return (
        text if len(text) <= limit else f"{text[:limit]} ... ({len(text) - limit} more characters in --json)"
    )


def without_ci_commands(line: str) -> str:
    """Apply this after wrapping, which can bring any word to the start of a line."""
    return _LEADING_COMMAND.sub(r"\1\\::", _TAGGED_COMMAND.sub(r"\1 [", line))


def _spelled(character: str) -> str:
    hidden = unicodedata.category(character) in _HIDDEN_CATEGORIES or character in _NOT_IN_XML
    return ascii(character)[1:-1] if hidden and character != "\n" else character
