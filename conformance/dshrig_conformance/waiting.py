"""Waiting, in a way that a busy machine does not turn into a failure."""

import time
from collections.abc import Callable
from contextlib import suppress

# For what should happen at once, and so is waited out only by a faulty implementation.
PATIENCE = 20
# A first start may have to compile or download, on a slow machine.
START_PATIENCE = 180
_ATTEMPTS = 5


def within(seconds: float, has_happened: Callable[[], object], pause: float = 0.01) -> bool:
    """Other people's processes and the kernel's log announce nothing, so they are polled."""
    deadline = time.monotonic() + seconds
    while True:
        # Read first, so that a stall of this process cannot end the wait on an old look.
        is_late = time.monotonic() > deadline
        if has_happened():
            return True
        if is_late:
            return False
        time.sleep(pause)


def in_some_attempt(check: Callable[[], None]) -> None:
    """For a check that races a real timer. Load can make a sound program late, but no slow one early."""
    for _ in range(_ATTEMPTS - 1):
        with suppress(AssertionError):
            return check()
    return check()
