"""Hosts that a bisection tries, against log2(n) + 3. Run `python -m benchmarks.bisect`."""

import math

from benchmarks.measure import show
from dshrig.base.progress import silent
from dshrig.bisect.releases import Releases
from dshrig.bisect.requirement_check import RequirementCheck
from dshrig.bisect.run import run_bisect
from dshrig.bisect.search import Mark, search

LENGTHS = (10, 100, 1000, 10_000)
ENDS = 2


def tries(count: int, first_bad: int) -> int:
    tried = []

    def judge(place: int) -> Mark:
        tried.append(place)
        return "bad" if place >= first_bad else "good"

    search(count, judge)
    return ENDS + len(tried)


def main() -> None:
    for count in LENGTHS:
        worst = max(tries(count, first_bad) for first_bad in range(1, count))
        show(f"hosts tried of {count}, wherever the break is", worst, "", at_most=math.log2(count) + 3)
    history = Releases("0.1.0-rc.8", "0.2.1-rc.2", silent)
    found = run_bisect(history, RequirementCheck("subprocess.pid"))
    count = len(history.line)
    what = f"hosts tried of {count} real releases, {len(found.skipped)} skipped, to find {found.first_bad}"
    show(what, len(found.steps), "", at_most=math.log2(count) + 3)


if __name__ == "__main__":
    main()
