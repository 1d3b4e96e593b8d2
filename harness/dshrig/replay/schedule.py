"""In which order the workers of a suite take its tests, and what is skipped because a need of it failed."""

import itertools
from collections.abc import Iterator, Mapping
from graphlib import TopologicalSorter
from pathlib import Path

import pytest
from filelock import FileLock, Timeout

from dshrig.replay.model import Checked, Requirement


class Schedule:
    """Workers agree through files in `folder`. xdist would add a third process to every start."""

    def __init__(self, selected: Mapping[pytest.Item, Requirement], folder: Path) -> None:
        self._folder = folder
        # What was not selected is not run, so that `--only` shows a requirement's own result.
        ids = {one.id for one in selected.values()}
        self._needs = {one.id: [need for need in one.needs if need in ids] for one in selected.values()}
        needed = {need for needs in self._needs.values() for need in needs}
        self._first = [one for one in TopologicalSorter(self._needs).static_order() if one in needed]
        rest = (item for item, one in selected.items() if one.id not in needed)
        self._shares = [
            *([item for item, one in selected.items() if one.id == need] for need in self._first),
            *(list(items) for _, items in itertools.groupby(rest, lambda item: item.path)),
        ]

    def take(self) -> Iterator[list[pytest.Item]]:
        """Each needed requirement and then each file, unless another worker has taken it."""
        for number, items in enumerate(self._shares):
            try:
                lock = self._lock(number).acquire(timeout=0)
            except Timeout:
                continue
            with lock:
                if not (taken := self._folder / f"taken-{number}").exists():
                    taken.touch()
                    yield items

    def obstacle(self, requirement: Requirement) -> str | None:
        """Why it cannot be judged. Waits for the worker that runs a need, or for that worker's death."""
        for need in self._needs[requirement.id]:
            number = self._first.index(need)
            with self._lock(number):
                if (file := self._folder / f"lacking-{number}").exists():
                    return file.read_text("utf-8")
        return None

    def finished(self, test: Checked) -> None:
        if test.id not in self._first:
            return
        own = f"It needs {test.id}, which failed: {test.statement}" if test.result == "fail" else None
        if reason := own or self.obstacle(test):
            (self._folder / f"lacking-{self._first.index(test.id)}").write_text(reason, "utf-8")

    def _lock(self, number: int) -> FileLock:
        return FileLock(self._folder / f"lock-{number}")
