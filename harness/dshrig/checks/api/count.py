"""How many of a plugin's uses of its host ran, or were resolved against the target."""

from dshrig.checks.api.known import resolutions
from dshrig.checks.case import Case
from dshrig.checks.tripwires.result import NAME, Tripwires


def counted_uses(baseline: Case | None, target: Case) -> tuple[int, int] | None:
    """Those found, and those checked. None where the target was not read."""
    if not (found := resolutions(baseline, target)):
        return None
    wires = target.seen.stage(NAME, Tripwires)
    frames = [(frame.path, frame.line) for added in target.contributions for frame in added.frames]
    frames += [(read.path, read.line) for read in (wires.reads if wires else ())]
    ran = {(target.plugin.own_file(path), line) for path, line in frames}
    resolved = sum(one.resolved for one in found)
    others = [place for one in found for place in one.unresolved]
    return resolved + len(others), resolved + sum(place in ran for place in others)
