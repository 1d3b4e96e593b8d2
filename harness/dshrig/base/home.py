"""Find the user's home folder in a text."""

import json
import re
from functools import cache
from pathlib import Path, PureWindowsPath
from urllib.parse import quote

_SEPARATOR = r"(?:\\{0,8}/|\\{1,8}|%2[Ff]|%5[Cc])"
# A home of one name, such as `/app`, is also the end of other paths. An escape or a colour may precede it.
_OWN_START = r"(?:(?<![A-Za-z0-9_.~>-])|(?<=\\[nrt])|(?<=\dm))"
_END = r"(?![A-Za-z0-9_-]|\.[A-Za-z0-9_])"


def home_pattern() -> re.Pattern[str]:
    """As it is named or as it really lies, with either slash, and escaped for JSON or a URL."""
    try:
        return _pattern(Path.home())
    except RuntimeError:
        return _pattern(Path())


@cache
def _pattern(home: Path) -> re.Pattern[str]:
    # A Windows path takes either slash.
    folders = {PureWindowsPath(folder) for folder in (home, home.resolve())} if home.name else set()
    ordered = sorted((one for one in folders if one.name), key=lambda one: len(str(one)), reverse=True)
    return re.compile("|".join(map(_spellings, ordered)) or "(?!)")


def _spellings(folder: PureWindowsPath) -> str:
    names = folder.parts[1:] if folder.anchor else folder.parts
    path = "".join(_SEPARATOR + "".join(map(_character, name)) for name in names)
    if folder.drive:
        return f"(?i:{''.join(map(_character, folder.drive))}{path}){_END}"
    return f"{'' if names[1:] else _OWN_START}{path}{_END}"


def _character(character: str) -> str:
    forms = {character, json.dumps(character)[1:-1], quote(character, "", errors="surrogateescape")}
    return f"(?:{'|'.join(map(re.escape, sorted(forms)))})" if len(forms) > 1 else re.escape(character)
