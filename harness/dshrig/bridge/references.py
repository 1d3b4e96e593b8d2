"""Keeps what has crossed for as long as the other side can use it, as `node/references.mjs` does there."""

from collections import deque
from dataclasses import dataclass
from threading import Lock
from typing import Any
from weakref import WeakValueDictionary, finalize


@dataclass
class _Entry:
    number: int
    count: int = 0


class Lent:
    """What the host can name, by id()."""

    def __init__(self) -> None:
        self._entries: dict[int, tuple[Any, int]] = {}
        self._lock = Lock()

    def __getitem__(self, key: int) -> Any:
        return self._entries[key][0]

    def lend(self, value: object) -> bool:
        """Whether the host does not have it yet."""
        with self._lock:
            _, count = self._entries.get(id(value), (None, 0))
            self._entries[id(value)] = (value, count + 1)
        return count == 0

    def release(self, key: int, count: int) -> None:
        with self._lock:
            value, lent = self._entries[key]
            if lent > count:
                self._entries[key] = (value, lent - count)
            else:
                del self._entries[key]


class Borrowed:
    """What stands for the host's objects."""

    def __init__(self) -> None:
        self._values: WeakValueDictionary[int, Any] = WeakValueDictionary()
        # By id().
        self._entries: dict[int, _Entry] = {}
        # Each number that Python has let go of, with its count. Filled on any thread, so without a lock.
        self.dropped: deque[tuple[int, int]] = deque()

    def get(self, number: int) -> Any:
        return self._values.get(number)

    def number_of(self, value: object) -> int | None:
        entry = self._entries.get(id(value))
        return entry.number if entry else None

    def borrow(self, number: int, value: object) -> None:
        if id(value) not in self._entries:
            self._values[number] = value
            self._entries[id(value)] = _Entry(number)
            finalize(value, self._drop, id(value)).atexit = False
        self._entries[id(value)].count += 1

    def _drop(self, key: int) -> None:
        entry = self._entries.pop(key)
        self.dropped.append((entry.number, entry.count))
