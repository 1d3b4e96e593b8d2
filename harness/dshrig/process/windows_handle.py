"""Windows process handles. While one is open, its pid goes to no other process."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import wintypes

assert sys.platform == "win32"

_TERMINATE = 0x1
_QUERY_AND_WAIT = 0x101000
_NO_SUCH_PID = 87
_ENDED = 0
_DEATH_MS = 10_000

kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
kernel32.CreateJobObjectW.restype = wintypes.HANDLE
kernel32.OpenProcess.restype = wintypes.HANDLE


def checked(result: int | None) -> int:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result


@contextmanager
def opened(pid: int, access: int = _QUERY_AND_WAIT) -> Iterator[wintypes.HANDLE]:
    value = kernel32.OpenProcess(access, False, pid)
    if not value and ctypes.get_last_error() == _NO_SUCH_PID:
        raise ProcessLookupError(f"there is no process {pid}")
    handle = wintypes.HANDLE(checked(value))
    try:
        yield handle
    finally:
        kernel32.CloseHandle(handle)


def start_time(pid: int) -> int | None:
    """In units of 100 ns. None once the process has ended."""
    created, unused = ctypes.c_uint64(), ctypes.c_uint64()
    try:
        with opened(pid) as handle:
            checked(kernel32.GetProcessTimes(handle, ctypes.byref(created), *[ctypes.byref(unused)] * 3))
            return None if kernel32.WaitForSingleObject(handle, 0) == _ENDED else created.value
    except ProcessLookupError:
        return None


def image_name(pid: int) -> str:
    path = ctypes.create_unicode_buffer(32768)
    with opened(pid) as handle:
        checked(kernel32.QueryFullProcessImageNameW(handle, 0, path, ctypes.byref(wintypes.DWORD(len(path)))))
    return str(path.value).rpartition("\\")[2]


def terminate(pid: int) -> None:
    """Return once it has ended. The caller holds a handle to it."""
    with opened(pid, _TERMINATE | _QUERY_AND_WAIT) as handle:
        # This fails for a process that is already on its way out, so only the wait counts.
        kernel32.TerminateProcess(handle, 1)
        if kernel32.WaitForSingleObject(handle, _DEATH_MS) != _ENDED:
            raise TimeoutError(f"process {pid} was killed but has not ended")
