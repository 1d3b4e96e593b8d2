"""Backslash escapes, and the output of `echo` and `printf`."""

import re

from dshrig.reference.wsl.guard.limits import Budget

_NUMBERED = r"x([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{1,4})|U([0-9a-fA-F]{1,8})|(.)"
_ESCAPE = re.compile(rf"\\(?:([0-7]{{1,3}})|{_NUMBERED})", re.DOTALL)
_ECHO_ESCAPE = re.compile(rf"\\(?:(0[0-7]{{0,3}})|{_NUMBERED})", re.DOTALL)
_LETTERS = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))
_CONVERSION = re.compile(r"%[-+ #0-9.]*([a-zA-Z%])")


def unescape(text: str) -> str:
    return _ESCAPE.sub(_character, text)


def _character(escape: re.Match[str]) -> str:
    if escape[1]:
        return chr(int(escape[1], 8) & 0xFF)
    if escape[5]:
        return _LETTERS.get(escape[5], escape[0])
    return chr(min(int(escape[2] or escape[3] or escape[4], 16), 0x10FFFF))


def quote(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"


def echo(arguments: list[str]) -> str:
    start = 0
    while start < len(arguments) and re.fullmatch(r"-[neE]+", arguments[start]):
        start += 1
    flags, text = "".join(arguments[:start]), " ".join(arguments[start:])
    return (_ECHO_ESCAPE.sub(_character, text) if "e" in flags else text) + ("" if "n" in flags else "\n")


def printf(arguments: list[str], budget: Budget) -> str:
    template, *values = (arguments[1:] if arguments[:1] == ["--"] else arguments) or [""]
    values.reverse()

    def convert(conversion: re.Match[str]) -> str:
        if conversion[1] == "%":
            return "%"
        value = values.pop() if values else ""
        return unescape(value) if conversion[1] == "b" else quote(value) if conversion[1] == "q" else value

    template, rounds = unescape(template), []
    while True:
        budget.spend(len(template))
        before = len(values)
        rounds.append(_CONVERSION.sub(convert, template))
        if len(values) in (0, before):
            return "".join(rounds)
