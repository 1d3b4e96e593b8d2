"""Own a process tree on Linux and macOS."""

import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import psutil

from dshrig.process import sweep
from dshrig.process.jail import Jail, kernel_tier
from dshrig.process.launch import Launch
from dshrig.process.marker import new_marker

assert sys.platform != "win32"

# Idles until its input closes, which happens only when dshrig dies, and then runs the sweep.
_WATCHDOG = 'read -r session; read -r _; exec "$@" "$session"'
_LAUNCHER_EXIT_SECONDS = 5


class PosixSession:
    """A program in its own session, with a random variable in its environment to mark its descendants."""

    def __init__(self, argv: Sequence[str], env: Mapping[str, str], jail: Jail | None, **popen: Any) -> None:
        self._marker = new_marker()
        self._launch: Launch | None = None
        self._watchdog: subprocess.Popen[bytes] | None = None
        tier = kernel_tier() if jail else None
        env = {**env, self._marker: "1"}
        if not tier:
            self._watchdog = _start_watchdog(self._marker)
        try:
            if jail and tier:
                self._launch = Launch(tier, jail.access(), jail.listener, argv, env, **popen)
                self.process = self._launch.process
            else:
                self.process = subprocess.Popen(argv, env=env, start_new_session=True, **popen)
        except BaseException:
            self._dismiss_watchdog()
            raise
        self.program_pid = self._launch.program_pid if self._launch else self.process.pid
        if self._watchdog and self._watchdog.stdin:
            self._watchdog.stdin.write(b"%d\n" % self.process.pid)

    def end(self) -> None:
        if self._launch:
            self._launch.cut_lifeline()
        if self._watchdog or not self._launcher_has_ended_all():
            # Once the leader is reaped, a process with its pid is a stranger, and so is that session.
            reused = self.process.returncode is not None and psutil.pid_exists(self.process.pid)
            # A member that became another user is out of reach, and is no reason to fail the caller.
            with suppress(OSError):
                sweep.kill_tree(self._marker, None if reused else self.process.pid)
        self.process.wait()
        self._dismiss_watchdog()

    def _launcher_has_ended_all(self) -> bool:
        """It outlives what it started, unless a signal from outside ended it."""
        init = self._launch and self._launch.init
        with suppress(subprocess.TimeoutExpired):
            return self.process.wait(_LAUNCHER_EXIT_SECONDS) >= 0 or bool(init and not init.is_running())
        return False

    def _dismiss_watchdog(self) -> None:
        if self._watchdog:
            with self._watchdog:
                self._watchdog.kill()


def _start_watchdog(marker: str) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        ["/bin/sh", "-c", _WATCHDOG, "dshrig-watchdog", sys.executable, "-P", sweep.__file__, marker],
        cwd="/",
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
