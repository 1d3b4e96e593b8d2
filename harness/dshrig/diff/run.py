"""`diff`, from the names of two hosts to the result."""

from msgspec.structs import replace

from dshrig.diff.compare import in_order
from dshrig.diff.hosts import surface_diff
from dshrig.diff.model import Change, Diff, Gap
from dshrig.hosts.obtain import obtain
from dshrig.progress import Progress


def run_diff(baseline: str, target: str, progress: Progress, *, replay: bool) -> Diff:
    old, new = obtain(baseline, progress), obtain(target, progress)
    diff = surface_diff(old, new, progress)
    behaviour: list[Change | Gap] = [Gap("behaviour", "--no-replay was given.")]
    changes, gaps = in_order([*diff.changes, *diff.not_compared, *behaviour])
    return replace(diff, changes=changes, not_compared=gaps)
