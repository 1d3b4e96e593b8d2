"""A random mark that all descendants of a program inherit."""

import os
import sys

PREFIX = "DSHRIG_TREE_"
# Linux enforces no such limit, but hands it down, also to a process that clears its environment.
_RLIMIT_LOCKS = 10


def new_marker() -> str:
    """The name of an environment variable: a tree inside a tree then carries both markers."""
    return PREFIX + os.urandom(8).hex().upper()


if sys.platform == "linux":
    import resource

    def stamp_limit(marker: str) -> None:
        """Put the marker on this process and on all that it starts from now on."""
        _, ceiling = resource.getrlimit(_RLIMIT_LOCKS)
        if ceiling == resource.RLIM_INFINITY:
            resource.setrlimit(_RLIMIT_LOCKS, (_as_limit(marker), ceiling))

    def has_stamp(pid: int, marker: str) -> bool:
        return resource.prlimit(pid, _RLIMIT_LOCKS)[0] == _as_limit(marker)

    def _as_limit(marker: str) -> int:
        return int(marker.removeprefix(PREFIX), 16) >> 2 | 1 << 62
