"""Compare two hosts without replaying them: quick once their surfaces are cached."""

from dshrig.base.parallel import parallel_map
from dshrig.base.progress import Progress
from dshrig.diff.compare import compare
from dshrig.diff.model import Change, Diff
from dshrig.diff.observe import surface_of
from dshrig.hosts.host import Host

_NO_TYPES = "Neither build ships type declarations, so members that only those call private are shown too."


def surface_diff(baseline: Host, target: Host, progress: Progress) -> Diff:
    old, new = parallel_map(lambda host: surface_of(host, progress), (baseline, target))
    changes, gaps = compare(old, new)
    notes = [] if old.declared_private or new.declared_private else [_NO_TYPES]
    return Diff(
        baseline=baseline.version, target=target.version, changes=changes, not_compared=gaps, notes=notes
    )


def removed_members(baseline: Host, target: Host, progress: Progress) -> list[Change]:
    """Every member, private ones too, that a class or a service has lost while the target still has that.

    For a class (`subject` is `member`), `owner` is its export in `module`; otherwise `owner` is the service.
    """
    changes = surface_diff(baseline, target, progress).changes
    return [change for change in changes if change.action == "removed" and change.member]
