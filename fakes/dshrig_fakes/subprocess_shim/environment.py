"""What a child inherits, and where a program is looked for."""

import json
import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path

from dshrig.seams.basics import SeamError

IS_WINDOWS = sys.platform == "win32"
SENSITIVE = re.compile("KEY|PASSWORD|SECRET|TOKEN", re.IGNORECASE | re.ASCII)


def scrubbed(host: Mapping[str, str]) -> dict[str, str]:
    return {
        name: value
        for name, value in host.items()
        if not SENSITIVE.search(name) and not name.upper().startswith("DSH_")
    }


def _identity(name: str) -> str:
    return name.upper() if IS_WINDOWS else name


def overlaid(base: Mapping[str, str], extra: Mapping[str, str | None]) -> dict[str, str]:
    latest = {_identity(name): (name, value) for name, value in (*base.items(), *extra.items())}
    return {name: value for name, value in latest.values() if value is not None}


def lookup(environment: Mapping[str, str], wanted: str, default: str = "") -> str:
    return next((value for name, value in environment.items() if _identity(name) == wanted), default)


def _is_executable(path: str) -> bool:
    return os.access(path, os.X_OK) and Path(path).is_file()


def find_executable(command: str, environment: Mapping[str, str]) -> str:
    if not command:
        raise SeamError("subprocess-local: executable must be non-empty")
    subject = f"subprocess-local: command {json.dumps(command, ensure_ascii=False)}"
    separators = "/\\" if IS_WINDOWS else "/"
    if command[0] in separators or Path(command).is_absolute():
        if "\0" not in command and _is_executable(command):
            return command
        raise SeamError(f"{subject} is not an executable file")
    if any(separator in command for separator in separators):
        raise SeamError(f"{subject} is a relative path; use an absolute path or a bare PATH name")
    suffixes = [""]
    if IS_WINDOWS and not Path(command).suffix:
        suffixes = lookup(environment, "PATHEXT", ".COM;.EXE;.BAT;.CMD").split(";")
    for folder in lookup(environment, "PATH").split(os.pathsep):
        for suffix in suffixes:
            # Links stay as they are: a virtual environment's Python is one.
            candidate = os.path.normpath(Path.cwd() / folder / (command + suffix))
            if "\0" not in candidate and _is_executable(candidate):
                return candidate
    raise SeamError(f"{subject} was not found on PATH")
