"""`python -m dshrig_fakes.translators KIND`: the reference with one fault, or one harmless habit."""

import json
import re
import sys
from collections.abc import Callable

from dshrig.reference.wsl.paths import translate_command


def _then(pattern: str, replacement: str | Callable[[re.Match[str]], str]) -> Callable[[str], str]:
    """Changes only what the reference has changed, so that commands with no path stay right."""

    def translate(command: str) -> str:
        translated = translate_command(command)
        return command if translated == command else re.sub(pattern, replacement, translated)

    return translate


def _first_path_only(command: str) -> str:
    roots = list(re.finditer(r"\b[A-Z]:\\", command))
    cut = roots[1].start() if len(roots) > 1 else len(command)
    return translate_command(command[:cut]) + command[cut:]


def _any_letter_and_colon(command: str) -> str:
    return re.sub(r"([A-Za-z]):[\\/]", lambda root: f"/mnt/{root[1].lower()}/", translate_command(command))


def _quote_instead_of_escaping(command: str) -> str:
    return re.sub(r"(?<= )/mnt/[\w/.-]*(?:\\[ (&)][\w/.-]*)+(?= |$)", _in_quotes, translate_command(command))


def _in_quotes(path: re.Match[str]) -> str:
    return "'" + path[0].replace("\\", "") + "'"


TRANSLATORS: dict[str, Callable[[str], str]] = {
    "quotes-instead-of-escaping": _quote_instead_of_escaping,
    "capital-drive": _then(r"(?<=/mnt/)[a-z]", lambda drive: drive[0].upper()),
    "lower-case-names": _then(r"/mnt/[\w/]*", lambda path: path[0].lower()),
    "drops-closing-slash": _then(r"(?<=\w)/$", ""),
    "splits-at-spaces": _then(r"(?<=[a-z])\\ (?=[A-Z(])", " "),
    "drops-quotes": _then(r'"(/mnt/[^"]*)"', r"\1"),
    "closes-up-spaces": _then(" {2,}", " "),
    "turns-every-backslash": _then(r"\\(?=[\w*;])", "/"),
    "first-path-only": _first_path_only,
    "any-letter-and-colon": _any_letter_and_colon,
    "ignores-unc": lambda command: command if "wsl" in command else translate_command(command),
}

if __name__ == "__main__":
    for line in sys.stdin.buffer:
        print(json.dumps({"command": TRANSLATORS[sys.argv[1]](json.loads(line)["command"])}), flush=True)
