"""A command as the user can paste it: into a POSIX shell, or on Windows into PowerShell."""

import re
import shlex
import sys

from dshrig.base.home import home_pattern

_PLAIN_IN_POWERSHELL = re.compile(r"--[\w-]+|-\w|[A-Za-z_][\w./\\:-]*", flags=re.ASCII)
# PowerShell takes the typographic ones for quotes too.
_SINGLE_QUOTE = re.compile("['\u2018-\u201b]")
_ACTS_IN_DOUBLE_QUOTES = re.compile('[`$"\u201c-\u201e]')


def typed(words: list[str], platform: str = sys.platform) -> str:
    """The home folder is `$HOME`: a report does not name it, and no shell expands `~` between quotes."""
    home = home_pattern()
    return " ".join(_word(home.split(word), platform) for word in words)


def _word(parts: list[str], platform: str) -> str:
    """`parts` are what stands around each mention of the home."""
    if len(parts) == 1:
        return _for_powershell(parts[0]) if platform == "win32" else shlex.quote(parts[0])
    if platform == "win32":
        return '"{}"'.format("${HOME}".join(_ACTS_IN_DOUBLE_QUOTES.sub(r"`\g<0>", part) for part in parts))
    return '"$HOME"'.join(part and shlex.quote(part) for part in parts)


def _for_powershell(word: str) -> str:
    doubled = _SINGLE_QUOTE.sub(r"\g<0>\g<0>", word)
    return word if _PLAIN_IN_POWERSHELL.fullmatch(word) else f"'{doubled}'"
