"""The search itself, over places 0 to n in a line of hosts. Nothing here runs anything."""

from collections.abc import Callable
from itertools import pairwise
from typing import Literal

Mark = Literal["good", "bad", "skip"]


def search(count: int, judge: Callable[[int], Mark]) -> tuple[int, int]:
    """The last good place and the first bad one, given that the first is good and the last is bad.

    Every place between the two was skipped. No place is judged twice, and the ends not at all.
    """
    good, bad = 0, count - 1
    skipped: list[int] = []
    while True:
        tried = [good, *sorted(place for place in skipped if good < place < bad), bad]
        # Hosts that cannot be judged come in runs, so the next try keeps away from them.
        low, high = max(pairwise(tried), key=lambda gap: gap[1] - gap[0])
        if high - low == 1:
            return good, bad
        middle = (low + high) // 2
        match judge(middle):
            case "good":
                good = middle
            case "bad":
                bad = middle
            case "skip":
                skipped.append(middle)
