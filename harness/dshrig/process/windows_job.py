"""Own a process tree on Windows through a Job Object, which also kills it when dshrig dies."""

import ctypes
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from ctypes import wintypes
from typing import Any

import psutil

assert sys.platform == "win32"

_CREATE_SUSPENDED = 0x4
_PROCESS_TERMINATE_AND_SET_QUOTA = 0x0101
_KILL_ON_JOB_CLOSE = 0x2000
_BASIC_ACCOUNTING_INFORMATION = 1
_EXTENDED_LIMIT_INFORMATION = 9
_DEATH_SECONDS = 10


class _BasicLimits(ctypes.Structure):
    _fields_ = (
        ("user_time_limits", ctypes.c_int64 * 2),
        ("flags", wintypes.DWORD),
        ("working_set_sizes", ctypes.c_size_t * 2),
        ("active_process_limit", wintypes.DWORD),
        ("affinity", ctypes.c_size_t),
        ("priority_and_scheduling_class", wintypes.DWORD * 2),
    )


class _ExtendedLimits(ctypes.Structure):
    _fields_ = (("basic", _BasicLimits), ("io", ctypes.c_uint64 * 6), ("memory", ctypes.c_size_t * 4))


class _Accounting(ctypes.Structure):
    _fields_ = (
        ("times", ctypes.c_int64 * 4),
        ("page_faults", wintypes.DWORD),
        ("total_processes", wintypes.DWORD),
        ("active_processes", wintypes.DWORD),
        ("terminated_processes", wintypes.DWORD),
    )


_kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel32.CreateJobObjectW.restype = wintypes.HANDLE
_kernel32.OpenProcess.restype = wintypes.HANDLE


def _checked(result: int | None) -> int:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result


class WindowsJob:
    def __init__(self, argv: Sequence[str], env: Mapping[str, str], **popen: Any) -> None:
        # Suspended, so that it starts no child before it is in the job. Its own group keeps Ctrl-C from it.
        flags = _CREATE_SUSPENDED | subprocess.CREATE_NEW_PROCESS_GROUP
        self.process = subprocess.Popen(argv, env=env, creationflags=flags, **popen)
        self.program_pid = self.process.pid
        self._job = wintypes.HANDLE()
        try:
            self._job = wintypes.HANDLE(_checked(_kernel32.CreateJobObjectW(None, None)))
            self._adopt(self.process.pid)
            psutil.Process(self.process.pid).resume()
        except BaseException:
            self.process.kill()
            self.process.wait()
            _kernel32.CloseHandle(self._job)
            raise

    def end(self) -> None:
        try:
            _checked(_kernel32.TerminateJobObject(self._job, 1))
            deadline = time.monotonic() + _DEATH_SECONDS
            while self._active_processes() and time.monotonic() < deadline:
                time.sleep(0.001)
        finally:
            _kernel32.CloseHandle(self._job)
        self.process.wait()

    def _adopt(self, pid: int) -> None:
        limits = _ExtendedLimits(basic=_BasicLimits(flags=_KILL_ON_JOB_CLOSE))
        _checked(
            _kernel32.SetInformationJobObject(
                self._job, _EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), ctypes.sizeof(limits)
            )
        )
        handle = wintypes.HANDLE(
            _checked(_kernel32.OpenProcess(_PROCESS_TERMINATE_AND_SET_QUOTA, False, pid))
        )
        try:
            _checked(_kernel32.AssignProcessToJobObject(self._job, handle))
        finally:
            _kernel32.CloseHandle(handle)

    def _active_processes(self) -> int:
        counts = _Accounting()
        _checked(
            _kernel32.QueryInformationJobObject(
                self._job, _BASIC_ACCOUNTING_INFORMATION, ctypes.byref(counts), ctypes.sizeof(counts), None
            )
        )
        return int(counts.active_processes)
