"""The Linux side of a launch: its environment, and the real program."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress

from dshrig_fakes.wsl.machine import Machine
from dshrig_fakes.wsl.wslpath import Unconvertible


def run(machine: Machine, distro: str, argv: list[str], folder: str | None) -> int:
    """The exit code, or the number of the signal that ended the program."""
    if folder is not None:
        try:
            os.chdir(machine.home + folder[1:] if folder.startswith("~") else folder)
        except OSError as error:
            _log(f"chdir({folder}) failed {error.errno}")
    try:
        return abs(subprocess.call(argv, env=_environment(machine, distro)))
    except OSError as error:
        _log(f"execvpe({argv[0]}) failed: {error.strerror}")
        return 1


def _log(message: str) -> None:
    line = f"<3>WSL ({os.getpid()} - Relay) ERROR: CreateProcessCommon:1: {message}\n"
    os.write(sys.stderr.fileno(), os.fsencode(line))


def _environment(machine: Machine, distro: str) -> dict[str, str]:
    shared = os.environ.get("WSLENV", "")
    env = {
        "HOME": machine.home,
        "PATH": f"{machine.programs}:{os.defpath}",
        "LANG": "C.UTF-8",
        "WSL_DISTRO_NAME": distro,
        "WSL_INTEROP": f"{machine.folder}/interop",
        "WSLENV": shared,
    }
    for entry in shared.split(":"):
        name, _, flags = entry.partition("/")
        if name and set(flags) <= set("upl"):
            value = os.environ.get(name, "")
            env[name] = ":".join(_paths(machine, distro, value)) if set(flags) & set("pl") else value
    return env


def _paths(machine: Machine, distro: str, value: str) -> Iterator[str]:
    for path in value.split(";"):
        with suppress(Unconvertible):
            yield machine.linux_path(path, distro)
