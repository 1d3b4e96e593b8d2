"""Types that every seam uses."""

from collections.abc import Callable
from concurrent.futures import Future
from threading import Event, Lock, Thread
from typing import Any, TypeAlias, TypeVar

Json: TypeAlias = Any
Disposer: TypeAlias = Callable[[], object]
Result = TypeVar("Result")


class SeamError(Exception):
    """What the host threw, with its `code` where it has one."""

    def __init__(self, message: str, code: str | None = None) -> None:
        super().__init__(message)
        self.code = code


class SeamMissing(Exception):
    """This host does not ship the seam. Tests skip on it, visibly."""


class AbortSignal:
    """Asks for work to stop. It fires once."""

    def __init__(self) -> None:
        self.reason: str | None = None
        self._fired = Event()
        self._lock = Lock()
        self._listeners: dict[object, Callable[[], object]] = {}

    @property
    def aborted(self) -> bool:
        return self._fired.is_set()

    def abort(self, reason: str = "aborted") -> None:
        with self._lock:
            if self.aborted:
                return
            self.reason = reason
            self._fired.set()
            listeners = list(self._listeners.values())
        for listener in listeners:
            listener()

    def wait(self, timeout: float | None = None) -> bool:
        return self._fired.wait(timeout)

    def on_abort(self, listener: Callable[[], object]) -> Disposer:
        """Calls the listener at once if the signal has fired already, so that no abort is missed."""
        key = object()
        with self._lock:
            has_fired = self.aborted
            self._listeners[key] = listener
        if has_fired:
            listener()

        def remove() -> None:
            with self._lock:
                self._listeners.pop(key, None)

        return remove


def in_background(work: Callable[[], Result]) -> Future[Result]:
    """What calling an async function is in JavaScript."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future
