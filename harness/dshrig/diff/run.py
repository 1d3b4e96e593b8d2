"""`diff`, from the names of two hosts to the result."""

from collections.abc import Callable

from msgspec.structs import replace

from dshrig.base.errors import Unavailable
from dshrig.base.progress import Progress
from dshrig.diff.compare import in_order
from dshrig.diff.compare_behaviour import compare_behaviour
from dshrig.diff.compare_live import compare_live
from dshrig.diff.hosts import surface_diff
from dshrig.diff.model import Change, Diff, Gap
from dshrig.diff.observe import surface_of
from dshrig.diff.surface import Live
from dshrig.hosts.host import Host
from dshrig.hosts.obtain import obtain
from dshrig.replay.behaviour import behaviour_of


def run_diff(
    baseline: str,
    target: str,
    progress: Progress,
    *,
    replay: bool,
    observe: Callable[[Host, Progress], Live] | None = None,
) -> Diff:
    """It takes the checks to drive a turn and the web UI, so the caller brings `observe`."""
    old, new = obtain(baseline, progress), obtain(target, progress)
    diff = surface_diff(old, new, progress)
    behaviour = _replayed(old, new, progress) if replay else [Gap("behaviour", "--no-replay was given.")]
    live: list[Change | Gap] = [Gap("shapes and the web UI", "They were not observed.")]
    if observe:
        known = {change.name for change in diff.changes if change.subject == "member"}
        found = compare_live(*((surface_of(host, progress), observe(host, progress)) for host in (old, new)))
        live = [one for one in found if one.name not in known]
    changes, gaps = in_order([*diff.changes, *diff.not_compared, *live, *behaviour])
    return replace(diff, changes=changes, not_compared=gaps)


def _replayed(old: Host, new: Host, progress: Progress) -> list[Change | Gap]:
    # One after the other: some contracts measure waits, which a second host would disturb.
    try:
        before, after = behaviour_of(old, progress), behaviour_of(new, progress)
    except Unavailable as error:
        return [Gap("behaviour", str(error))]
    return [*compare_behaviour(before, after, (old.version, new.version))]
