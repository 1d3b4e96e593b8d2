"""Own a process tree on Windows through a Job Object, which also kills it when dshrig dies."""

import ctypes
import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from ctypes import wintypes
from typing import Any

if sys.platform == "win32":
    from dshrig.process.windows_handle import checked, kernel32, opened

assert sys.platform == "win32"

_CREATE_SUSPENDED = 0x4
_TERMINATE_AND_SET_QUOTA = 0x0101
_SUSPEND_RESUME = 0x0800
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


class WindowsJob:
    """`refusal` is why Windows gave no Job Object, if so. The tree is then ended with taskkill."""

    def __init__(self, argv: Sequence[str], env: Mapping[str, str], **popen: Any) -> None:
        # Suspended, so that it starts no child before it is in the job. Its own group keeps Ctrl-C from it.
        flags = _CREATE_SUSPENDED | subprocess.CREATE_NEW_PROCESS_GROUP
        self.process = subprocess.Popen(argv, env=env, creationflags=flags, **popen)
        self.program_pid = self.process.pid
        self.refusal: OSError | None = None
        self._job: wintypes.HANDLE | None = None
        try:
            try:
                self._job = _job_around(self.process.pid)
            except OSError as error:
                self.refusal = error
            with opened(self.process.pid, _SUSPEND_RESUME) as handle:
                if status := ctypes.WinDLL("ntdll").NtResumeProcess(handle):
                    raise OSError(f"{argv[0]} could not be resumed (status {status & 0xFFFFFFFF:#x})")
        except BaseException:
            self.end()
            raise

    def is_empty(self) -> bool:
        if self._job is None:
            return self.process.poll() is not None
        counts = _Accounting()
        checked(
            kernel32.QueryInformationJobObject(
                self._job, _BASIC_ACCOUNTING_INFORMATION, ctypes.byref(counts), ctypes.sizeof(counts), None
            )
        )
        return not counts.active_processes

    def end(self) -> None:
        try:
            if self._job is not None and kernel32.TerminateJobObject(self._job, 1):
                deadline = time.monotonic() + _DEATH_SECONDS
                while not self.is_empty() and time.monotonic() < deadline:
                    time.sleep(0.001)
            elif self.process.poll() is None:
                taskkill(self.process.pid)
        finally:
            job, self._job = self._job, None
            if job is not None:
                kernel32.CloseHandle(job)
            self.process.kill()
        self.process.wait()


def bind_descendants_to_this_process() -> None:
    """All that it starts dies with it, even a program that is not yet in a job of its own."""
    _job_around(os.getpid())


def taskkill(pid: int) -> None:
    """End a process and its descendants. The caller holds a handle to it, so the pid cannot be reused."""
    # By its full path: Windows would look in the working folder first.
    program = os.environ.get("SYSTEMROOT", r"C:\Windows") + r"\System32\taskkill.exe"
    with suppress(OSError, subprocess.TimeoutExpired):
        subprocess.run(
            [program, "/PID", str(pid), "/T", "/F"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            creationflags=subprocess.CREATE_NO_WINDOW,
            timeout=_DEATH_SECONDS,
        )


def _job_around(pid: int) -> wintypes.HANDLE:
    job = wintypes.HANDLE(checked(kernel32.CreateJobObjectW(None, None)))
    limits = _ExtendedLimits(basic=_BasicLimits(flags=_KILL_ON_JOB_CLOSE))
    try:
        checked(
            kernel32.SetInformationJobObject(
                job, _EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), ctypes.sizeof(limits)
            )
        )
        with opened(pid, _TERMINATE_AND_SET_QUOTA) as handle:
            checked(kernel32.AssignProcessToJobObject(job, handle))
    except BaseException:
        kernel32.CloseHandle(job)
        raise
    return job
