"""Listeners, and the five ways to call them."""

from collections import defaultdict, deque
from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any

from dshrig.seams.basics import Disposer, SeamError
from dshrig.seams.context import Listener
from dshrig_fakes.host.turns import Steps, Turns, failures_of, promised


def is_answer(value: object) -> bool:
    return value is not None and value is not False


def run_chain(steps: Sequence[Listener], args: Sequence[Any]) -> Any:
    """All steps share one `next`, so calling it twice moves on and repeats only the last step."""
    waiting = deque(steps[:-1])

    def next_step() -> Any:
        return (waiting.popleft() if waiting else steps[-1])(*args, next_step)

    return next_step()


class Events:
    def __init__(self, turns: Turns) -> None:
        self._turns = turns
        self._listeners: defaultdict[str, list[Listener]] = defaultdict(list)

    def add(self, event: str, listener: Listener, *, prepend: bool) -> Disposer:
        entries = self._listeners[event]

        def entry(*args: Any) -> Any:
            return promised(listener(*args))

        entries.insert(0 if prepend else len(entries), entry)
        return lambda: entries.remove(entry)

    def listeners(self, event: str) -> list[Listener]:
        """A copy: what is added or removed during a dispatch counts from the next one."""
        return list(self._listeners[event])

    def emit(self, event: str, *args: Any) -> None:
        with self._turns:
            for listener in self.listeners(event):
                listener(*args)

    def bail(self, event: str, *args: Any) -> Any:
        with self._turns:
            return next(filter(is_answer, (listener(*args) for listener in self.listeners(event))), None)

    def waterfall(self, event: str, *args: Any) -> Any:
        with self._turns:
            return run_chain([*self.listeners(event), args[-1]], args[:-1])

    def serial(self, event: str, *args: Any) -> Future[Any]:
        def one_by_one() -> Steps[Any]:
            for listener in self.listeners(event):
                if is_answer(value := (yield listener(*args))):
                    return value
            return None

        return self._turns.start(one_by_one())

    def parallel(self, event: str, *args: Any) -> Future[None]:
        def call(listener: Listener) -> Steps[None]:
            yield listener(*args)

        def all_at_once() -> Steps[None]:
            calls = [self._turns.start(call(listener)) for listener in self.listeners(event)]
            if failures := (yield from failures_of(calls)):
                raise SeamError("; ".join(map(str, failures)))

        return self._turns.start(all_at_once())
