"""A child and its descendants: whether any still runs, and the ladder that ends them."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from concurrent.futures import Future
from threading import RLock, Timer

import psutil

from dshrig.seams.basics import in_background
from dshrig_fakes.subprocess_shim.launch import Process

POLL_SECONDS = 0.015


class Tree(ABC):
    def __init__(self, root: Process, grace_seconds: float) -> None:
        self.root = root
        self._grace_seconds = grace_seconds
        self._lock = RLock()
        self._is_gone = False
        self._escalation: Timer | None = None
        self._watch: Future[None] | None = None

    @abstractmethod
    def probe(self) -> bool: ...
    @abstractmethod
    def send(self, *, force: bool) -> None: ...

    def is_alive(self) -> bool:
        """Never true again once false, because the id may then be somebody else's."""
        with self._lock:
            self._is_gone = self._is_gone or not self.probe()
            if self._is_gone and self._escalation:
                self._escalation.cancel()
            return not self._is_gone

    def gone(self) -> Future[None]:
        def watch() -> None:
            while self.is_alive():
                time.sleep(POLL_SECONDS)

        with self._lock:
            self._watch = self._watch or in_background(watch)
            return self._watch

    def terminate(self) -> None:
        with self._lock:
            if self._escalation or not self.is_alive():
                return
            self.send(force=False)
            self._escalation = Timer(self._grace_seconds, self.kill)
            self._escalation.daemon = True
            self._escalation.start()
            self.gone()

    def kill(self) -> None:
        with self._lock:
            if self.is_alive():
                self.send(force=True)


class WindowsTree(Tree):
    """Only the root can be watched, and there is no gentle way to end it."""

    def probe(self) -> bool:
        return self.root.poll() is None

    def send(self, *, force: bool) -> None:
        with contextlib.suppress(OSError):
            subprocess.run(
                ["taskkill", "/PID", str(self.root.pid), "/T", "/F"],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                check=False,
            )


if sys.platform == "win32":
    NativeTree = WindowsTree
else:

    class ProcessGroup(Tree):
        def probe(self) -> bool:
            try:
                os.killpg(self.root.pid, 0)
            except ProcessLookupError:
                return False
            except PermissionError:
                return True
            return sys.platform != "linux" or self.root.returncode is None or not self._is_all_zombies()

        def _is_all_zombies(self) -> bool:
            """Orphans stay in the group for good where process 1 reaps nothing, as in many containers."""
            states = set()
            for pid in psutil.pids():
                with contextlib.suppress(OSError, psutil.Error):
                    if os.getpgid(pid) == self.root.pid:
                        states.add(psutil.Process(pid).status())
            return bool(states) and states <= {psutil.STATUS_ZOMBIE, psutil.STATUS_DEAD}

        def send(self, *, force: bool) -> None:
            number = signal.SIGKILL if force else signal.SIGTERM
            try:
                os.killpg(self.root.pid, number)
            except OSError:
                with contextlib.suppress(OSError):
                    self.root.send_signal(number)

    NativeTree = ProcessGroup
