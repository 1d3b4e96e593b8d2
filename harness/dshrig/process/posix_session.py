"""Own a process tree on Linux and macOS."""

import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import psutil

from dshrig.process import sweep
from dshrig.process.jail import Jail, usable_protections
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
        protections = usable_protections() if jail else frozenset()
        env = {**env, self._marker: "1"}
        if "processes" not in protections:
            self._watchdog = _start_watchdog(self._marker)
        try:
            if jail and protections:
                self._launch = Launch(jail.plan(protections), argv, env, self._marker, **popen)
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
        if self._watchdog or not self._namespace_emptied():
            # Once the leader is reaped, a process with its pid is a stranger, and so is that session.
            reused = self.process.returncode is not None and psutil.pid_exists(self.process.pid)
            # A member that became another user is out of reach, and is no reason to fail the caller.
            with suppress(OSError):
                sweep.kill_tree(self._marker, None if reused else self.process.pid)
        self.process.wait()
        self._dismiss_watchdog()

    def _namespace_emptied(self) -> bool:
        """The launcher outlives its PID namespace, unless a signal from outside ended it."""
        with suppress(subprocess.TimeoutExpired):
            return self.process.wait(_LAUNCHER_EXIT_SECONDS) >= 0 or not self._init_is_running()
        return False

    def _init_is_running(self) -> bool:
        return bool(self._launch and self._launch.init and self._launch.init.is_running())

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
