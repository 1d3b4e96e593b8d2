"""JavaScript's one thread: callers take turns, and deferred steps run before a turn ends."""

import asyncio
from collections import deque
from collections.abc import Callable, Coroutine, Generator, Iterable
from concurrent.futures import Future
from threading import RLock
from typing import Any, TypeAlias, TypeVar

from dshrig.seams.basics import in_background

Result = TypeVar("Result")
# An async function of JavaScript, with `yield` for `await`.
Steps: TypeAlias = Generator[object, Any, Result]


class Turns:
    """Enter it to hold the host's thread."""

    def __init__(self) -> None:
        self._lock = RLock()
        self._depth = 0
        self._deferred: deque[Callable[[], None]] = deque()

    def __enter__(self) -> None:
        self._lock.acquire()
        self._depth += 1

    def __exit__(self, *_: object) -> None:
        try:
            while self._depth == 1 and self._deferred:
                self._deferred.popleft()()
        finally:
            self._depth -= 1
            self._lock.release()

    def start(self, steps: Steps[Result]) -> Future[Result]:
        """Runs up to the first `yield` at once. A yielded Future is waited for, anything else comes back."""
        outcome: Future[Result] = Future()

        def advance(resume: Callable[[Any], object], value: object) -> None:
            try:
                awaited = resume(value)
            except StopIteration as stop:
                outcome.set_result(stop.value)
            except BaseException as error:
                # Not only Exception: pytest's skip and fail must reach the test that waits.
                outcome.set_exception(error)
            else:
                if isinstance(awaited, Future):
                    awaited.add_done_callback(continue_after)
                else:
                    self._defer(lambda: advance(steps.send, awaited))

        def continue_after(awaited: Future[Any]) -> None:
            if (error := awaited.exception()) is None:
                self._defer(lambda: advance(steps.send, awaited.result()))
            else:
                self._defer(lambda: advance(steps.throw, error))

        with self:
            advance(steps.send, None)
        return outcome

    def _defer(self, step: Callable[[], None]) -> None:
        with self:
            self._deferred.append(step)


def promised(result: object) -> Any:
    """The result of a callback. An `async def` starts without being awaited, as it would in JavaScript."""
    return in_background(lambda: asyncio.run(result)) if isinstance(result, Coroutine) else result


def awaited(result: object) -> Any:
    """Only for a thread of its own, which may block."""
    result = promised(result)
    return result.result() if isinstance(result, Future) else result


def failures_of(futures: Iterable[Future[Any]]) -> Steps[list[Exception]]:
    """Waits for them all, whatever becomes of each."""
    failures = []
    for future in futures:
        try:
            yield future
        except Exception as error:
            failures.append(error)
    return failures
