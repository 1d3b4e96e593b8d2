"""Start a program through the Linux launcher, and learn whether the jail was set up."""

import marshal
import os
import socket
import struct
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypedDict

import psutil

from dshrig.errors import Unavailable

_LAUNCHER = Path(__file__).with_name("launcher.py")
_SETUP_SECONDS = 60
_CREDENTIALS = struct.Struct("iII")


class Plan(TypedDict):
    protections: frozenset[str]
    mounts: list[tuple[str, str]]
    links: dict[str, str]


class Launch:
    """Returns once the program runs inside its jail. `init` is pid 1 of its PID namespace, if it has one."""

    process: subprocess.Popen[bytes]
    program_pid: int
    init: psutil.Process | None = None

    def __init__(
        self,
        plan: Plan,
        argv: Sequence[str],
        env: Mapping[str, str],
        marker: str,
        *,
        cwd: Path,
        pass_fds: Sequence[int],
        **streams: Any,
    ) -> None:
        # Bytes, because the launcher's locale may not be ours.
        orders = {
            "protections": plan["protections"],
            "mounts": [(os.fsencode(path), kind) for path, kind in plan["mounts"]],
            "links": {os.fsencode(link): os.fsencode(target) for link, target in plan["links"].items()},
            "argv": [os.fsencode(word) for word in argv],
            "env": {os.fsencode(name): os.fsencode(value) for name, value in env.items()},
            "cwd": os.fsencode(cwd.resolve()),
        }
        # Some builds of Python find their own library only through this variable.
        launcher_env = {marker: "1", "LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", "")}
        reports, their_reports = _report_channel()
        self._lifeline, their_lifeline = socket.socketpair()
        with reports:
            with their_reports, their_lifeline:
                channels = (their_lifeline.fileno(), their_reports.fileno())
                try:
                    self.process = subprocess.Popen(
                        [sys.executable, "-I", "-S", _LAUNCHER, *map(str, channels)],
                        cwd=cwd,
                        env=launcher_env,
                        pass_fds=(*pass_fds, *channels),
                        start_new_session=True,
                        **streams,
                    )
                except BaseException:
                    self.cut_lifeline()
                    raise
            try:
                with suppress(ConnectionError):
                    self._lifeline.sendall(marshal.dumps(orders))
                self._await_program(reports, argv[0])
            except BaseException:
                self.cut_lifeline()
                with self.process:
                    try:
                        self.process.wait(1)
                    except subprocess.TimeoutExpired:
                        self.process.kill()
                raise

    def cut_lifeline(self) -> None:
        """Have the launcher kill its PID namespace. The death of dshrig has the same effect."""
        self._lifeline.close()

    def _await_program(self, reports: socket.socket, program: str) -> None:
        started = False
        while True:
            kind, detail, sender = _next_report(reports)
            if kind == "init":
                with suppress(psutil.NoSuchProcess):
                    self.init = psutil.Process(sender)
            elif kind == "program":
                self.program_pid, started = sender, True
            elif kind == "errno":
                raise OSError(int(detail), os.strerror(int(detail)), program)
            elif not kind and started:
                return
            else:
                raise Unavailable(
                    f"{program} was not started because its isolation could not be set up: "
                    f"{detail or 'the launcher ended early'}. Remove that cause and run again."
                )


def _report_channel() -> tuple[socket.socket, socket.socket]:
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    ours.settimeout(_SETUP_SECONDS)
    if sys.platform == "linux":
        # The kernel then adds each sender's pid, as seen from our namespace.
        ours.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
    return ours, theirs


def _next_report(reports: socket.socket) -> tuple[str, str, int]:
    """Kind, detail and sender's pid. The kind is empty once the program has replaced the launcher's code."""
    if sys.platform == "win32":
        raise NotImplementedError
    message, extras, _, _ = reports.recvmsg(8192, socket.CMSG_SPACE(_CREDENTIALS.size))
    kind, _, detail = message.decode("utf-8", errors="replace").partition(" ")
    return kind, detail, _CREDENTIALS.unpack(extras[0][2])[0] if message else 0
