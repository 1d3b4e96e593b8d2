"""Find the few among many that are needed for something to go wrong."""

from collections.abc import Callable, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def shrink(items: Sequence[Item], fails: Callable[[list[Item]], bool]) -> list[Item]:
    """A subset that still fails and has no item to spare, given that all of them fail and none do not.

    Finding k items among n takes about 2k log n tries.
    """

    def needed(kept: list[Item], candidates: list[Item]) -> list[Item]:
        if len(candidates) <= 1:
            return candidates
        left, right = candidates[: len(candidates) // 2], candidates[len(candidates) // 2 :]
        for half in (left, right):
            if fails(kept + half):
                return needed(kept, half)
        from_left = needed(kept + right, left)
        return from_left + needed(kept + from_left, right)

    return needed([], list(items))
