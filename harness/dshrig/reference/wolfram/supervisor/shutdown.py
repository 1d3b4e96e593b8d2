"""When the tree must be ended. Any thread may bring that moment forward, and none can put it off."""

import os
import sys
import threading
import time

from dshrig.process.identity import start_time

# The client sends SIGTERM 2 s after its EOF. The difference is for seeing the EOF, and for the kill.
_AFTER_EOF_SECONDS = 1.6
# DSH 0.2.1 ends its discovery run with EOF and SIGTERM together, and SIGKILL 1 s later.
_AFTER_EOF_AND_SIGTERM_SECONDS = 0.5
# What is seen this soon after the child's start may have been waiting since the supervisor's own.
_START_UP_SECONDS = 0.1
# A process keeps its age over an exec, so a greater one is more likely that of a shell.
_LONGEST_LAUNCH_SECONDS = 1.0


def launch_moment() -> float:
    """When the client started this process, on the monotonic clock."""
    age = time.process_time()
    try:
        if sys.platform == "linux" and (ticks := start_time(os.getpid())):
            age = max(age, time.clock_gettime(time.CLOCK_BOOTTIME) - ticks / os.sysconf("SC_CLK_TCK"))
    except OSError:
        pass
    return time.monotonic() - min(age, _LONGEST_LAUNCH_SECONDS)


class Shutdown:
    def __init__(self, grace_ms: int, launched_at: float) -> None:
        self._grace = grace_ms / 1000
        self._launched_at = launched_at
        self._listening_since = time.monotonic()
        self._changed = threading.Condition()
        self._deadline: float | None = None
        self._saw_eof = False
        self._sigterm_at: float | None = None

    def begin(self) -> None:
        self._no_later_than(min(time.monotonic() + self._grace, self._sent_at() + _AFTER_EOF_SECONDS))

    def on_eof(self, hidden_for: float = 0) -> None:
        """`hidden_for` is how long it may have waited behind other input."""
        self._saw_eof = True
        self._begin_before_sigkill()
        self._no_later_than(time.monotonic() - hidden_for + _AFTER_EOF_SECONDS)

    def on_sigterm(self) -> None:
        self._sigterm_at = self._sigterm_at or self._sent_at()
        self._begin_before_sigkill()

    def on_tree_left(self) -> None:
        self._no_later_than(0)

    def await_beginning(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._deadline is not None)

    def await_deadline(self, at_most: float) -> bool:
        """Whether it has come."""
        limit = time.monotonic() + at_most
        with self._changed:
            while self._deadline is not None and (now := time.monotonic()) < self._deadline:
                if now >= limit:
                    return False
                self._changed.wait(min(self._deadline, limit) - now)
        return True

    def _begin_before_sigkill(self) -> None:
        self.begin()
        if self._saw_eof and self._sigterm_at:
            self._no_later_than(self._sigterm_at + _AFTER_EOF_AND_SIGTERM_SECONDS)

    def _sent_at(self) -> float:
        now = time.monotonic()
        return self._launched_at if now - self._listening_since < _START_UP_SECONDS else now

    def _no_later_than(self, moment: float) -> None:
        with self._changed:
            self._deadline = moment if self._deadline is None else min(self._deadline, moment)
            self._changed.notify_all()
