"""Turn Ctrl-C, SIGTERM and SIGHUP into an orderly stop of every thread."""

import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_UNWIND_SECONDS = 30


class Interrupted(KeyboardInterrupt):
    """The run was told to stop, so this thread must unwind."""


_stopping = False
_postponements = 0
_postponed = False
_cleanups: set[object] = set()
_cleanups_changed = threading.Condition()


def raise_if_interrupted() -> None:
    if _stopping:
        raise Interrupted


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold back the main thread's KeyboardInterrupt until the block is over."""
    global _postponements, _postponed
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    _postponements += 1
    try:
        yield
    finally:
        _postponements -= 1
        if _postponed and not _postponements:
            _postponed = False
            raise KeyboardInterrupt


@contextmanager
def awaited_on_stop() -> Iterator[None]:
    """Mark a block that cleans up after itself, so that the interrupted main thread waits for it."""
    token = object()
    if threading.current_thread() is not threading.main_thread():
        _cleanups.add(token)
    try:
        yield
    finally:
        with uninterrupted(), _cleanups_changed:
            _cleanups.discard(token)
            _cleanups_changed.notify_all()


@contextmanager
def stopping_on_signal(stop: Callable[[], None]) -> Iterator[None]:
    """On the first signal, call `stop` and raise KeyboardInterrupt. Later signals are ignored for good."""
    signals = _stop_signals()
    signalled = False

    def on_signal(*_: object) -> None:
        global _stopping, _postponed
        nonlocal signalled
        if signalled:
            return
        signalled = _stopping = True
        if not _postponements:
            raise KeyboardInterrupt
        _postponed = True

    # `stop` gets its own thread: the main thread may be interrupted while it holds a lock that `stop`
    # needs, and on Windows it runs no handler until the call it is blocked in returns.
    def watch() -> None:
        global _stopping
        while received := reader.recv(1):
            if received[0] in signals:
                _stopping = True
                stop()

    reader, writer = socket.socketpair()
    writer.setblocking(False)
    watcher = threading.Thread(target=watch, name="dshrig-signals", daemon=True)
    watcher.start()
    previous_wakeup = signal.set_wakeup_fd(writer.fileno(), warn_on_full_buffer=False)
    previous_handlers = {number: signal.signal(number, on_signal) for number in signals}
    try:
        yield
    finally:
        with uninterrupted():
            signal.set_wakeup_fd(previous_wakeup)
            writer.close()
            watcher.join()
            reader.close()
            if _stopping:
                # Thread.join() cannot do this: once interrupted, it takes a running thread for finished.
                with _cleanups_changed:
                    _cleanups_changed.wait_for(lambda: not _cleanups, _UNWIND_SECONDS)
            for number, handler in previous_handlers.items():
                signal.signal(number, signal.SIG_IGN if _stopping else handler)


def _stop_signals() -> list[signal.Signals]:
    signals = [signal.SIGINT, signal.SIGTERM]
    if sys.platform == "win32":
        signals.append(signal.SIGBREAK)
    elif signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup
        signals.append(signal.SIGHUP)
    return signals
