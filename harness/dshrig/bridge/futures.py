"""Promises of the host, as Futures."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import partial
from typing import Any, TypeVar

from dshrig.seams.basics import SeamError, in_background

Value = TypeVar("Value")
_PING_SECONDS = 1


class Turn(threading.local):
    """The callback that this thread is running, and for which the host's thread is waiting."""

    callback: int | None = None


class HostFuture(Future[Value]):
    def __init__(self, turn: Turn, ping: Callable[[], object]) -> None:
        super().__init__()
        self._turn = turn
        self._ping = ping
        # Like a promise, it cannot be cancelled.
        self.set_running_or_notify_cancel()

    def result(self, timeout: float | None = None) -> Value:
        self._before_waiting(timeout)
        return super().result(timeout)

    def exception(self, timeout: float | None = None) -> BaseException | None:
        self._before_waiting(timeout)
        return super().exception(timeout)

    def add_done_callback(self, fn: Callable[[Future[Value]], object]) -> None:
        if self.done():
            super().add_done_callback(fn)
        else:
            # The thread that settles it reads the host's replies, so it cannot wait for one.
            super().add_done_callback(lambda _: in_background(partial(fn, self)))

    def then(self, convert: Callable[[Any], Any]) -> "HostFuture[Any]":
        """`convert` must not call the host."""
        converted: HostFuture[Any] = HostFuture(self._turn, self._ping)

        def settle(_: object) -> None:
            try:
                converted.set_result(convert(self.result()))
            except BaseException as error:
                converted.set_exception(error)

        super().add_done_callback(settle)
        return converted

    def _before_waiting(self, timeout: float | None) -> None:
        if not self.done() and self._turn.callback is not None:
            raise SeamError(
                "A callback holds the host's thread, so it cannot wait for a Future. "
                "Return the Future, or do the work with in_background()."
            )
        # A wait without a deadline must still end when the host hangs.
        while timeout is None and wait([self], _PING_SECONDS).not_done:
            self._ping()
