"""Tells a failure of `wsl.exe` from a failure of the command that it ran."""

import re
import sys

from msgspec.structs import replace

from dshrig.base.errors import InputError, Unavailable
from dshrig.reference.wsl.result import Result

_CODE_LINE = re.compile(r"[:：] ?(Wsl(?:/\w+)+|WSL_E_\w+)\r\n\Z")
# The launcher reports these exit codes of the Linux side as errors of its own.
_EXITS_TAKEN_FOR_ERRORS = {"WSL_E_USER_NOT_FOUND": 67, "WSL_E_TTY_LIMIT": 87}


def commands_own(result: Result, distro: str | None) -> Result:
    """Raises if the launcher failed. Its words are translated, so only codes and line ends are read."""
    # Outside Windows an exit code is one byte, and the launcher's -1 arrives as 255.
    if result.exit_code != -1 and (result.exit_code != 255 or sys.platform == "win32"):
        return result
    text = result.stdout
    found = _CODE_LINE.search(text)
    code = found[1] if found else ""
    cause = code.rpartition("/")[2]
    if cause in _EXITS_TAKEN_FOR_ERRORS:
        return replace(result, exit_code=_EXITS_TAKEN_FOR_ERRORS[cause])
    # A bare line feed is the command's: it ran, and its output must not be lost.
    if text.count("\n") != text.count("\r\n") or not text.endswith("\r\n"):
        return result
    if cause == "WSL_E_DISTRO_NOT_FOUND" and distro:
        raise InputError(f'distribution "{distro}" is not registered. Call wsl-env to list those that are.')
    if code or "wsl.exe" in text:
        raise Unavailable(
            f"the WSL launcher failed ({code or 'no error code'}): {text.splitlines()[0].strip()}"
        )
    return result
