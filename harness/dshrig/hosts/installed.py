"""The host behind the `dsh` command on PATH, found without running it, or else the Desktop app."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from dshrig.base.errors import InputError
from dshrig.base.progress import Progress
from dshrig.hosts.desktop import ARCHIVE, usual_places
from dshrig.hosts.directory import find_in_directory, is_application
from dshrig.hosts.host import Host

_REMEDY = "Name the host instead: a version such as 0.1.2-rc.1, or the folder where DSH is installed."
_MAX_LAUNCHER_BYTES = 2**20
# pnpm, and npm on Windows, write a script that names its target, often relative to the script's own folder.
_SHIM_TARGET = re.compile(r'"(\$basedir\w*[/\\]|%~?dp0%?\\?)?([^"\r\n\0]+\.[cm]?js)"')
# On Windows, pip appends the script, shebang and all, to a small executable.
_INTERPRETER = re.compile(r'^(?:.*#!|\'\'\'exec\' )["\']?([^\r\n"\0]+)[/\\]python[\w.]*', flags=re.MULTILINE)


def installed_host(progress: Progress) -> Host:
    command = shutil.which("dsh")
    for folder in _candidates(Path(command).resolve()) if command else usual_places():
        if host := find_in_directory(folder, progress):
            return host
    if command is None:
        raise InputError(
            f"There is no `dsh` command on PATH, and no Desktop app in its usual place. {_REMEDY}"
        )
    raise InputError(f"{command} does not lead to an installation of DeepSeek Harness. {_REMEDY}")


def _candidates(command: Path) -> Iterator[Path]:
    with command.open("rb") as file:
        launcher = file.read(_MAX_LAUNCHER_BYTES).decode("utf-8", errors="replace")
    targets = [command.parent / target.replace("\\", os.sep) for _, target in _SHIM_TARGET.findall(launcher)]
    for script in (command, *targets):
        yield from (folder for folder in script.resolve().parents if is_application(folder))
    yield from (folder for folder in command.parents if ARCHIVE in launcher and (folder / ARCHIVE).is_file())
    if "deepseek_harness_runtime" in launcher:
        yield command.parent.parent
        yield from (Path(scripts).parent for scripts in _INTERPRETER.findall(launcher))
