"""Reads options as getopt does."""

from functools import cache
from typing import NamedTuple


class Arguments(NamedTuple):
    options: list[tuple[str, str]]
    operands: list[str]

    def values(self, names: str) -> list[str]:
        """Of the options with one of these space-separated names. A flag's value is empty."""
        wanted = _names(names)
        return [value for name, value in self.options if name in wanted]


_names = cache(str.split)


def read_options(arguments: list[str], valued: str = "", *, anywhere: bool = False) -> Arguments:
    """`valued` names the options that take a value, as `u user`; with `i?`, only an attached one.

    A long name may be abbreviated, unless it is listed as a flag, as `login!`.
    """
    known = _names(valued)
    options: list[tuple[str, str]] = []
    operands: list[str] = []
    rest = iter(arguments)
    for argument in rest:
        if argument == "--":
            break
        if argument.startswith("--"):
            name, equals, value = argument[2:].partition("=")
            full = [each for each in known if len(each) > 1 and each.startswith(name) and each[-1].isalnum()]
            if full and name + "!" not in known:
                name, value = name if name in full else full[0], value if equals else next(rest, "")
            options.append((name, value))
        elif argument.startswith("-") and argument != "-":
            for end, letter in enumerate(argument[1:], 2):
                if letter in known or letter + "?" in known:
                    options.append((letter, argument[end:] or (next(rest, "") if letter in known else "")))
                    break
                options.append((letter, ""))
        else:
            operands.append(argument)
            if not anywhere:
                break
    return Arguments(options, [*operands, *rest])
