"""Find packages the way Node does."""

import os
import re
from pathlib import Path

HOST_SCOPE = "@deepseek-ai/"
PACKAGE_NAME = re.compile(r"(@[\w~-][\w.~-]{0,213}/)?[A-Za-z0-9~][\w.~-]{0,213}", re.ASCII)

_HOST_MODULES = ("@deepseek-ai/cordis", "@deepseek-ai/dsh", "deepseek-harness", "clat-dsh-adapter")


def is_file(path: Path) -> bool:
    """Unlike `Path.is_file`, also false for a name that is too long for the file system."""
    return os.path.isfile(path)  # noqa: PTH113


def find_package(name: str, start: Path, boundary: Path | None = None) -> Path | None:
    """The real folder that `name` means to code in the folder `start`, looking no higher than `boundary`."""
    for folder in (start, *start.parents):
        candidate = folder / "node_modules" / name
        if is_file(candidate / "package.json"):
            return candidate.resolve()
        if folder == boundary:
            break
    return None


def split_specifier(specifier: str) -> tuple[str, str]:
    """`@scope/name/sub` as the package's name and the subpath `./sub`; the subpath `.` where it has none."""
    parts = specifier.split("/")
    length = 2 if specifier.startswith("@") else 1
    return "/".join(parts[:length]), "/".join([".", *parts[length:]])


def is_host_module(specifier: str) -> bool:
    return specifier == "cordis" or any(part in specifier for part in _HOST_MODULES)
