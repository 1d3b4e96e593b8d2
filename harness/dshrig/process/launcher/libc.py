"""System calls that Python has no function for."""

import ctypes
import os
import sys

assert sys.platform == "linux"

PR_SET_PDEATHSIG, PR_SET_DUMPABLE, PR_SET_CHILD_SUBREAPER = 1, 4, 36
_PR_CAPBSET_DROP, _PR_SET_NO_NEW_PRIVS = 24, 38
_CAPABILITY_VERSION_3, _CAPABILITIES = 0x20080522, 64

libc = ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: int | bytes | None, about: bytes = b"") -> int:
    widened = [ctypes.c_long(value) if isinstance(value, int) else value for value in arguments]
    result: int = getattr(libc, function)(*widened)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), os.fsdecode(about) or function)
    return result


def drop_capabilities() -> None:
    """For good: no later exec brings one back, even to root."""
    for capability in range(_CAPABILITIES):
        # Fails past the kernel's last one, and for a process that has none to drop.
        libc.prctl(*map(ctypes.c_long, (_PR_CAPBSET_DROP, capability, 0, 0, 0)))
    call("capset", bytes((ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3)), bytes(24))
    call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
