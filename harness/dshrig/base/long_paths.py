"""Reach files past Windows' limit of 260 characters, which the node_modules of a host exceeds."""

import re
from pathlib import PurePath
from typing import TypeVar

_Path = TypeVar("_Path", bound=PurePath)


def unlimited(folder: _Path) -> _Path:
    """An absolute folder with no `..`, spelled to walk, copy or remove it, and never to be shown."""
    if re.fullmatch("[A-Za-z]:", folder.drive) and folder.root:
        return type(folder)(rf"\\?\{folder}")
    if re.match(r"\\\\[^?.]", folder.drive):
        return type(folder)(rf"\\?\UNC{str(folder)[1:]}")
    return folder
