"""The supervised tree on Linux and macOS."""

# ruff: noqa: PTH123, SIM105

import os
import signal
import sys
import threading
import time

assert sys.platform != "win32"

_STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT}
_PR_SET_CHILD_SUBREAPER = 36
_PIPE_BYTES = 1 << 20
_REAP_SECONDS = 0.005
_ALL_REAPED_SECONDS = 10


class StopSignals:
    """From its creation on, a stop signal waits for `next`, so none can come between record and child."""

    def __init__(self) -> None:
        signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)

    def next(self) -> int:
        return signal.sigwait(_STOP_SIGNALS)


class Child:
    """Runs in a session of its own, on the supervisor's own stdout and stderr."""

    def __init__(self, command: list[str], marker: str) -> None:
        self.status: int | None = None
        self._marker = marker
        self._is_ending = False
        self._reaping = threading.Lock()
        self._exited = threading.Event()
        self._reaped_all = threading.Event()
        # Left ignored by a parent, it would make the kernel discard the exit status.
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        source, self.stdin = os.pipe()
        self._adopts_orphans = False
        if sys.platform == "linux":
            self._prepare_linux()
        self.pid = os.posix_spawnp(
            command[0],
            command,
            {**_original_environment(), marker.encode(): b"1"},
            file_actions=[(os.POSIX_SPAWN_DUP2, source, 0)],
            setsid=True,
            setsigmask=(),
            setsigdef=(signal.SIGPIPE, signal.SIGXFSZ),
        )
        os.close(source)

    def await_exit(self) -> None:
        while self.status is None:
            self._reap_one()

    def await_descendants(self) -> None:
        try:
            while self._adopts_orphans:
                self._reap_one()
        except ChildProcessError:
            self._reaped_all.set()

    def prepare_end(self) -> None:
        """Load the sweep while the grace runs, not after it."""
        import dshrig.process.sweep  # noqa: F401

    def end(self) -> bool:
        """Whether anything had to be killed. Raises OSError if a process may be left."""
        # Every descendant of a subreaper has an ancestor among its children, so no children means no tree.
        if self._reaped_all.is_set():
            return False
        self._is_ending = True
        was_running = self.status is None
        if self._adopts_orphans:
            self._kill_group_of_child()
        from dshrig.process import identity, sweep

        # Once the leader is reaped, a process with its pid is a stranger, and so is that session.
        reused = self.status is not None and identity.start_time(self.pid) is not None
        reaper = os.getpid() if self._adopts_orphans else None
        killed = sweep.kill_tree(self._marker, None if reused else self.pid, reaper=reaper)
        deadline = time.monotonic() + _ALL_REAPED_SECONDS
        # A search can miss a process that keeps changing its pid. The reaper cannot.
        while reaper and not self._reaped_all.wait(_REAP_SECONDS):
            if time.monotonic() > deadline:
                raise TimeoutError("processes are still being started")
            killed |= sweep.kill_tree(self._marker, None, reaper=reaper)
        self._exited.wait(_ALL_REAPED_SECONDS)
        return was_running or bool(killed)

    def _kill_group_of_child(self) -> None:
        """Most of a tree goes with this one call, which matters on a machine too busy for a quick search."""
        with self._reaping:
            if self.status is None:
                _kill_group(self.pid)

    def _reap_one(self) -> None:
        pid = -1
        if sys.platform == "linux" and (ended := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT)):
            pid = ended.si_pid
            # One signal to the group also gets a process that forks and exits faster than a search follows.
            if self._is_ending and self._adopts_orphans:
                _kill_group(pid)
        with self._reaping:
            pid, status = os.waitpid(pid, 0)
            if pid == self.pid and self.status is None:
                code = os.waitstatus_to_exitcode(status)
                self.status = code if code >= 0 else 128 - code
                self._exited.set()

    if sys.platform == "linux":

        def _prepare_linux(self) -> None:
            import ctypes
            import fcntl

            from dshrig.process.marker import stamp_limit

            stamp_limit(self._marker)
            arguments = map(ctypes.c_ulong, (1, 0, 0, 0))
            # A shell that execs the supervisor may leave it children, which are no part of the tree.
            if not _has_children():
                self._adopts_orphans = ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *arguments) == 0
            try:
                fcntl.fcntl(self.stdin, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
            except OSError:
                # Over the user's quota, the pipe keeps its size and is only slower.
                pass


if sys.platform == "linux":

    def _has_children() -> bool:
        try:
            os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        except ChildProcessError:
            return False
        return True


def _kill_group(unreaped: int) -> None:
    """Until a child is reaped, it keeps its group's number from being reused."""
    try:
        os.killpg(os.getpgid(unreaped), signal.SIGKILL)
    except OSError:
        # The search that follows reports what is left.
        pass


def _original_environment() -> dict[bytes, bytes]:
    """In the C locale, Python adds LC_CTYPE to its own."""
    try:
        with open("/proc/self/environ", "rb") as file:
            entries = [entry.partition(b"=") for entry in file.read().split(b"\0")]
    except OSError:
        return dict(os.environb)
    return {name: value for name, equals, value in entries if name and equals}
