"""A command as the user can paste it: into a POSIX shell, or on Windows into PowerShell."""

import re
import shlex
import sys

_PLAIN_IN_POWERSHELL = re.compile(r"--[\w-]+|-\w|[A-Za-z_][\w./\\:-]*", flags=re.ASCII)
# PowerShell takes the typographic ones for quotes too.
_SINGLE_QUOTE = re.compile("['\u2018-\u201b]")


def typed(words: list[str], platform: str = sys.platform) -> str:
    return " ".join(map(_for_powershell, words)) if platform == "win32" else shlex.join(words)


def _for_powershell(word: str) -> str:
    doubled = _SINGLE_QUOTE.sub(r"\g<0>\g<0>", word)
    return word if _PLAIN_IN_POWERSHELL.fullmatch(word) else f"'{doubled}'"
