"""Find and end one test's processes. psutil checks the start time before it signals a pid."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

import psutil

from dshrig_conformance.waiting import PATIENCE, within
from dshrig_fakes.kernel.descendants import FLAG


class Census:
    """The processes that are younger than this object and carry `token`, which must be random."""

    def __init__(self, token: str) -> None:
        self.token = token
        self._strangers = {process for process, _ in _command_lines(())}

    def kernel_processes(self, executable: Path) -> dict[psutil.Process, str]:
        """With their roles. The pids that they log would be wrong under a supervisor with a PID namespace."""
        found = {}
        for process, words in _command_lines(self._strangers):
            if words[1:3] == ["-IS", str(executable)]:
                found[process] = words[4] if words[3:4] == [FLAG] else "kernel"
            elif words[:1] == [str(executable)]:
                # On Windows the executable runs Python as its child.
                found[process] = "launcher"
        return found

    def end_all(self) -> None:
        """Repeats until none is left, as a supervisor may restart what it loses."""

        def none_left() -> bool:
            found = [
                process for process, words in _command_lines(self._strangers) if self._owns(process, words)
            ]
            kill(with_descendants(found))
            return not found

        within(PATIENCE, none_left)

    def _owns(self, process: psutil.Process, words: list[str]) -> bool:
        with suppress(psutil.Error, OSError):
            return any(self.token in word for word in words) or self.token.upper() in process.environ()
        return False


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def with_descendants(processes: Iterable[psutil.Process]) -> set[psutil.Process]:
    family = set(processes)
    for process in family.copy():
        with suppress(psutil.Error):
            family.update(process.children(recursive=True))
    return family


def kill(processes: Collection[psutil.Process]) -> None:
    """All are frozen first, so that none can react to the death of another."""
    for act in (psutil.Process.suspend, psutil.Process.kill):
        for process in processes:
            with suppress(psutil.Error):
                act(process)
    within(PATIENCE, lambda: not any(map(is_alive, processes)))


def _command_lines(known: Collection[psutil.Process]) -> Iterable[tuple[psutil.Process, list[str]]]:
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            if (process := psutil.Process(pid)) not in known:
                yield process, process.cmdline()
