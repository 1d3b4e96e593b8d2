"""What keeps the guard's time linear and its stack short."""

from collections.abc import Iterator
from contextlib import contextmanager

MAX_CHARACTERS = 2 * 1024 * 1024
MAX_DEPTH = 64
MAX_PIPELINE = 256
MAX_BRACE_WORDS = 20_000
_STEPS_FOR_ANY_INPUT = 1_000_000
_STEPS_PER_CHARACTER = 16


class Refused(Exception):
    """The message is the reason."""


class Unparsable(Refused):
    def __init__(self, what: str) -> None:
        super().__init__(f"cannot be parsed as bash: {what}")


def tree_delete(how: str) -> Refused:
    return Refused(f"recursive delete: {how}")


def too_long() -> Refused:
    return Refused(f"too long to check: over {MAX_CHARACTERS} characters")


def too_deep() -> Refused:
    return Refused(f"too deep to check: over {MAX_DEPTH} levels of nesting")


class Budget:
    """Counts work, so that a short text cannot expand without end. `with budget:` is one level of nesting."""

    def __init__(self, characters: int) -> None:
        self._steps = _STEPS_FOR_ANY_INPUT + _STEPS_PER_CHARACTER * characters
        self._depth = 0

    def spend(self, steps: int) -> None:
        self._steps -= steps
        if self._steps < 0:
            raise Refused("too complex to check: it expands to far more than its own size")

    @contextmanager
    def at_most(self, steps: int) -> Iterator[None]:
        """For work that may run out without the whole being too complex."""
        withheld = max(self._steps - steps, 0)
        self._steps -= withheld
        try:
            yield
        finally:
            self._steps = max(self._steps, 0) + withheld

    def __enter__(self) -> None:
        if self._depth == MAX_DEPTH:
            raise too_deep()
        self._depth += 1

    def __exit__(self, *_: object) -> None:
        self._depth -= 1
