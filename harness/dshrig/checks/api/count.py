"""How many of a plugin's uses of its host ran, or were resolved against the target."""

from dshrig.checks.api.known import resolutions
from dshrig.checks.case import Case
from dshrig.checks.trace.course import lines_that_ran


def counted_uses(baseline: Case | None, target: Case) -> tuple[int, int] | None:
    """Those found, and those checked. None where the target was not read."""
    if not (found := resolutions(baseline, target)):
        return None
    ran = lines_that_ran(target)
    resolved = sum(one.resolved for one in found)
    others = [place for one in found for place in one.unresolved]
    return resolved + len(others), resolved + sum(place in ran for place in others)
