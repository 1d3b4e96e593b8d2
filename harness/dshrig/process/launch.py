"""Start a program through the Linux launcher, and learn whether the jail was set up."""

import importlib.util
import marshal
import os
import socket
import struct
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import psutil

from dshrig.base.errors import Unavailable

KernelTier = Literal["namespaces", "landlock"]

# The launcher starts without `site`, which is slow, and so is told where its packages lie.
_PACKAGES = (__name__.partition(".")[0], "landlockpy", "seccompy")
_START = """import sys; sys.path += sys.argv[3:]
from dshrig.process.launcher.main import main; main(*map(int, sys.argv[1:3]))"""
_SETUP_SECONDS = 60
_CREDENTIALS, _DESCRIPTOR = struct.Struct("iII"), struct.Struct("i")


@dataclass(frozen=True)
class Access:
    """Every path that a program may use, with no link on the way to any."""

    readable: list[Path]
    writable: list[Path]
    links: dict[Path, Path]


class Launch:
    """Returns once the program runs inside its jail. `init` is pid 1 of its PID namespace, if it has one."""

    process: subprocess.Popen[bytes]
    program_pid: int
    init: psutil.Process | None = None

    def __init__(
        self,
        tier: KernelTier,
        access: Access,
        listener: socket.socket | None,
        argv: Sequence[str],
        env: Mapping[str, str],
        *,
        cwd: Path,
        pass_fds: Sequence[int],
        **streams: Any,
    ) -> None:
        # Bytes, because the launcher's locale may not be ours.
        orders = {
            "tier": tier,
            "readable": list(map(os.fsencode, access.readable)),
            "writable": list(map(os.fsencode, access.writable)),
            "links": {os.fsencode(link): os.fsencode(target) for link, target in access.links.items()},
            "port": listener and listener.getsockname()[1],
            "argv": [os.fsencode(word) for word in argv],
            "env": {os.fsencode(name): os.fsencode(value) for name, value in env.items()},
            "cwd": os.fsencode(cwd.resolve()),
        }
        # Some builds of Python find their own library only through this variable.
        launcher_env = {"LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", "")}
        reports, their_reports = _report_channel()
        self._lifeline, their_lifeline = socket.socketpair()
        with reports:
            with their_reports, their_lifeline:
                channels = (their_lifeline.fileno(), their_reports.fileno())
                try:
                    self.process = subprocess.Popen(
                        [sys.executable, "-I", "-S", "-c", _START, *map(str, channels), *_folders()],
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
                self._await_program(reports, argv[0], listener)
            except BaseException:
                self.cut_lifeline()
                with self.process:
                    try:
                        self.process.wait(1)
                    except subprocess.TimeoutExpired:
                        self.process.kill()
                raise

    def cut_lifeline(self) -> None:
        """Have the launcher kill all that it started. The death of dshrig has the same effect."""
        self._lifeline.close()

    def _await_program(self, reports: socket.socket, program: str, listener: socket.socket | None) -> None:
        started = False
        while True:
            kind, detail, sender, descriptor = _next_report(reports)
            if listener and descriptor is not None:
                # The same address, in the program's own network, takes the place of the caller's socket.
                os.dup2(descriptor, listener.fileno(), inheritable=False)
                os.close(descriptor)
                listener.settimeout(listener.gettimeout())
            elif kind == "init":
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


def _folders() -> list[str]:
    specs = filter(None, map(importlib.util.find_spec, _PACKAGES))
    return [str(Path(spec.origin).parents[1]) for spec in specs if spec.origin]


def _report_channel() -> tuple[socket.socket, socket.socket]:
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    ours.settimeout(_SETUP_SECONDS)
    if sys.platform == "linux":
        # The kernel then adds each sender's pid, as seen from our namespace.
        ours.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
    return ours, theirs


def _next_report(reports: socket.socket) -> tuple[str, str, int, int | None]:
    """Kind, detail, sender's pid and descriptor. The kind is empty once the program has replaced its code."""
    if sys.platform != "linux":
        raise NotImplementedError
    room = socket.CMSG_SPACE(_CREDENTIALS.size) + socket.CMSG_SPACE(_DESCRIPTOR.size)
    message, extras, _, _ = reports.recvmsg(8192, room)
    kind, _, detail = message.decode("utf-8", errors="replace").partition(" ")
    sent = {what: data for _, what, data in extras}
    sender = _CREDENTIALS.unpack(sent[socket.SCM_CREDENTIALS])[0] if message else 0
    rights = sent.get(socket.SCM_RIGHTS)
    return kind, detail, sender, _DESCRIPTOR.unpack(rights)[0] if rights else None
