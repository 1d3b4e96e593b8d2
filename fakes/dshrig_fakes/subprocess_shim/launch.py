"""Starts a program, and refuses one, the way Node does."""

import errno
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from dshrig.seams.basics import SeamError
from dshrig.seams.subprocess import SpawnSpec
from dshrig_fakes.lines import Line
from dshrig_fakes.subprocess_shim.environment import lookup

LONGEST_TIMER_MS = 2**31 - 1
# Node reports these through the child that it returns, and throws all others.
LATE_ERRORS = {"EACCES", "EAGAIN", "EMFILE", "ENFILE", "ENOENT"}
# Windows programs fail without these, so Node puts them back.
WINDOWS_ESSENTIALS = (
    *("HOMEDRIVE", "HOMEPATH", "LOGONSERVER", "PATH", "SYSTEMDRIVE", "SYSTEMROOT"),
    *("TEMP", "USERDOMAIN", "USERNAME", "USERPROFILE", "WINDIR"),
)

Process = subprocess.Popen[bytes]


def well_formed(text: str) -> str:
    """JavaScript writes half a surrogate pair as U+FFFD."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def check(spec: SpawnSpec, line: Line) -> None:
    if not 0 < spec.grace_ms <= LONGEST_TIMER_MS:
        raise SeamError(
            f"subprocess graceMs must be a positive finite number no greater than {LONGEST_TIMER_MS}"
        )
    if spec.signal and spec.signal.aborted:
        raise SeamError(f"aborted before spawn: {spec.signal.reason}")
    if not spec.argv or not spec.argv[0]:
        raise SeamError("invalid argv: expected a non-empty program name at argv[0]")
    program, *arguments = spec.argv
    texts = [
        ("argument 'file' must be a string", program),
        *((f"argument 'args[{index}]' must be a string", text) for index, text in enumerate(arguments)),
        ("property 'options.cwd' must be a string, Uint8Array, or URL", spec.cwd),
        *(
            (f"property 'options.env['{name}']' must be a string", text)
            for name, value in spec.env.items()
            if value is not None
            for text in (name, value)
        ),
    ]
    for demand, text in texts:
        if "\0" in text:
            raise SeamError(f"The {demand} without null bytes. Received {text!r}", "ERR_INVALID_ARG_VALUE")
    for name, value in spec.env.items():
        if value is not None and name.upper() in line.reserved_child_variables:
            raise SeamError(f"{name.upper()} is reserved for subprocess control-channel setup")


def launch(spec: SpawnSpec, environment: Mapping[str, str], stdio: Sequence[int | None]) -> Process:
    try:
        return _start([well_formed(word) for word in spec.argv], spec.cwd, _as_read(environment), stdio)
    except OSError as error:
        code = errno.errorcode.get(error.errno or 0, "UNKNOWN")
        program = f"{spec.argv[0]} " if code in LATE_ERRORS else ""
        raise SeamError(f"spawn {program}{code}", code) from error


def _as_read(environment: Mapping[str, str]) -> dict[str, str]:
    """Python refuses a name with `=` in it. Node passes it on, and the child splits at the first."""
    entries = (well_formed(f"{name}={value}").partition("=") for name, value in environment.items())
    return {name: value for name, _, value in entries}


def _start(argv: list[str], cwd: str, environment: dict[str, str], stdio: Sequence[int | None]) -> Process:
    def popen(command: list[str], executable: str | None = None) -> Process:
        return subprocess.Popen(
            command,
            executable=executable,
            cwd=cwd or None,
            env=environment,
            stdin=stdio[0],
            stdout=stdio[1],
            stderr=stdio[2],
            start_new_session=sys.platform != "win32",
        )

    if sys.platform == "win32":
        for name in WINDOWS_ESSENTIALS:
            if name in os.environ and name not in map(str.upper, environment):
                environment[name] = os.environ[name]
        return popen(argv, windows_program(argv[0], cwd, lookup(environment, "PATH")))
    try:
        return popen(argv)
    except OSError as error:
        if error.errno != errno.ENOEXEC:
            raise
    # As with execvp, an executable file without a `#!` line is a shell script.
    script = shutil.which(argv[0], path=os.pathsep.join(os.get_exec_path(environment)))
    return popen(["/bin/sh", script or argv[0], *argv[1:]])


def windows_program(program: str, cwd: str, search_path: str) -> str:
    """Node looks in the child's folder and PATH, where Windows would use ours, and runs no batch file."""
    name = Path(program)
    if name.suffix.lower() in (".bat", ".cmd"):
        raise OSError(errno.EINVAL, program)
    folders = ["", *search_path.split(";")] if name.name == program else [""]
    suffixes = ["", ".com", ".exe"] if name.suffix else [".com", ".exe"]
    for folder in folders if Path(cwd).is_dir() else ():
        for suffix in suffixes:
            candidate = Path(cwd, folder.strip('"'), program + suffix)
            if candidate.is_file():
                return str(candidate.absolute())
    raise OSError(errno.ENOENT, program)
