"""Supervisors with one fault each. Those that signal a process group need POSIX."""

import os
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from dshrig_fakes.supervisors.sound import Sound, kill_where, write_all


class ChildOnly(Sound):
    def end_tree(self) -> None:
        self.child.kill()

    def drain(self, output: threading.Thread) -> None:
        output.join(1)


class GroupOnly(Sound):
    def end_tree(self) -> None:
        _kill_group(self.child.pid)


class NoSweepAfterExit(ChildOnly):
    def end_tree(self) -> None:
        if self.child.poll() is None:
            Sound.end_tree(self)


class KillsByName(Sound):
    def spawn(self, argv: list[str], **changes: Any) -> subprocess.Popen[bytes]:
        self.name = _random_name(argv)
        return super().spawn(argv)

    def end_tree(self) -> None:
        _kill_by_name(self.name)


class KillsClientGroup(Sound):
    def spawn(self, argv: list[str], **changes: Any) -> subprocess.Popen[bytes]:
        # Only under the suite is the group a test's own.
        _random_name(argv)
        return super().spawn(argv, start_new_session=False)

    def end_tree(self) -> None:
        _kill_group(0)


class NoSignalHandlers(Sound):
    stop_signals = ()


class DiesOnStdinError(Sound):
    def read_input(self) -> None:
        try:
            for chunk in self.chunks(0):
                self.input.put(chunk)
        except OSError:
            os._exit(1)


class DiesOnBrokenPipe(Sound):
    def emit(self, chunk: bytes) -> None:
        try:
            super().emit(chunk)
        except OSError:
            os._exit(1)

    def grace_seconds(self, grace_ms: int) -> float:
        return self.longest_wait_ms / 1000


class BlocksOnChild(Sound):
    def read_input(self) -> None:
        assert self.child.stdin
        for chunk in self.chunks(0):
            write_all(self.child.stdin.fileno(), chunk)


class NeverKills(ChildOnly):
    def end_tree(self) -> None:
        if self.child.poll() is None:
            os._exit(0)


class TooSlow(Sound):
    def grace_seconds(self, grace_ms: int) -> float:
        return grace_ms / 1000 + 1.5


class NoMargin(Sound):
    longest_wait_ms = 2000


class NoGrace(Sound):
    longest_wait_ms = 0


class AcceptsGrace2000(Sound):
    refused_grace_ms = 2001


class LineBuffering(Sound):
    def chunks(self, descriptor: int) -> Iterable[bytes]:
        return os.fdopen(descriptor, "rb", closefd=False)


class TextMode(Sound):
    def emit(self, chunk: bytes) -> None:
        super().emit(chunk.decode(errors="replace").replace("\r\n", "\n").encode())


class Chatter(Sound):
    def end_tree(self) -> None:
        self.emit(b"stopping the kernel\n")
        super().end_tree()


class SwallowsStderr(Sound):
    def spawn(self, argv: list[str], **changes: Any) -> subprocess.Popen[bytes]:
        return super().spawn(argv, stderr=subprocess.DEVNULL)


class StripsQuotes(Sound):
    def spawn(self, argv: list[str], **changes: Any) -> subprocess.Popen[bytes]:
        return super().spawn([word.replace('"', "") for word in argv])


class LimitsOutput(Sound):
    passed = 0

    def emit(self, chunk: bytes) -> None:
        self.passed += len(chunk)
        if self.passed > 4 << 20:
            self.child.kill()
        super().emit(chunk)


class DropsLastReply(Sound):
    def emit(self, chunk: bytes) -> None:
        if self.child.returncode is None:
            super().emit(chunk)


class LosesExitStatus(Sound):
    def exit_status(self, returncode: int) -> int:
        return 0


class HidesSpawnFailure(Sound):
    def spawn_failed(self, error: OSError) -> int:
        return 0


class LeaksStdin(Sound):
    def spawn(self, argv: list[str], **changes: Any) -> subprocess.Popen[bytes]:
        reading, writing = os.pipe()
        child = super().spawn(argv, stdin=reading, pass_fds=[writing])
        child.stdin = os.fdopen(writing, "wb")
        return child


class PublicRecords(Sound):
    record_mode = 0o644


class ReclaimsNothing(Sound):
    def end_orphan(self, record: Any) -> None:
        """Only the record goes."""


class ReclaimsLive(Sound):
    def is_supervised(self, record: Any) -> bool:
        return False


class ReclaimsByName(Sound):
    def end_orphan(self, record: Any) -> None:
        _kill_by_name(_random_name(record["argv"]))


class ReclaimTrustsPid(Sound):
    def end_orphan(self, record: Any) -> None:
        with suppress(psutil.Error):
            process = psutil.Process(record["child"][0])
            # So that a pid which really was reused is safe. A look-alike passes this.
            if _has_name(process, _random_name(record["argv"])):
                process.kill()
        super().end_orphan(record)


class ReclaimTrustsRecords(Sound):
    def read_record(self, path: Path) -> Any:
        return super().read_record(path) or sys.exit(f"{path} is no record.")


def _random_name(argv: list[str]) -> str:
    """Refuses any name but the random one that the suite gives to one test's kernel."""
    name = Path(argv[0]).stem
    if not re.fullmatch("k[0-9a-f]{14}", name):
        sys.exit("This fault runs only on a kernel of the supervisor suite.")
    return name


def _has_name(process: psutil.Process, name: str) -> bool:
    """A script's name comes after those of its interpreter and the interpreter's option."""
    return any(Path(word).stem == name for word in process.cmdline()[:3])


def _kill_by_name(name: str) -> None:
    kill_where(lambda process: _has_name(process, name))


def _kill_group(group: int) -> None:
    if sys.platform != "win32":
        with suppress(ProcessLookupError):
            os.killpg(group, signal.SIGKILL)


def _family(kind: type[Sound]) -> list[type[Sound]]:
    return [kind, *(member for child in kind.__subclasses__() for member in _family(child))]


# By class name, as `child-only` or `accepts-grace-2000`. `sound` has no fault.
SUPERVISORS = {
    "-".join(re.findall(r"[A-Z][a-z]+|\d+", kind.__name__)).lower(): kind for kind in _family(Sound)
}
