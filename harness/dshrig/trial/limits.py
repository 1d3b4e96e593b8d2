"""Whether the machine had enough to give a trial."""

import re
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from dshrig.base.errors import Unavailable
from dshrig.process.bounds import MEGABYTE
from dshrig.storage.cache import disk_full

# Whoever was refused a write may have deleted the part that it had written.
_FREE_MB_AFTER_A_REFUSAL = 256
_NO_MEMORY = r"(?i)out of memory|ENOMEM|(cannot|failed to) (reserve|allocate)|allocation fail|bad_alloc"
_NO_THREAD = r"EAGAIN|Resource temporarily unavailable|pthread_create|uv_thread_create|WORKER_INIT_FAILED"
# For each of the user's limits: its flag in `ulimit`, what is ample, and how running into it sounds.
_USER_LIMITS = {
    "RLIMIT_AS": ("-v", 2**42, f"{_NO_MEMORY}|{_NO_THREAD}"),
    "RLIMIT_DATA": ("-d", 2**36, f"{_NO_MEMORY}|{_NO_THREAD}"),
    "RLIMIT_NOFILE": ("-n", 4096, r"EMFILE|[Tt]oo many open files"),
    "RLIMIT_NPROC": ("-u", 4096, _NO_THREAD),
    "RLIMIT_FSIZE": ("-f", 2**30, r"EFBIG|[Ff]ile too large"),
    "RLIMIT_CPU": ("-t", 3600, r"SIGXCPU"),
}
_NO_WATCHERS = (
    "ENOSPC: System limit for number of file watchers|ENFILE: file table|EMFILE: too many open files, watch"
)


class Supply:
    """Made before a trial. What a trial says on a machine that ran short is no evidence against a plugin."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._kills_before = _kills_for_memory()

    def require_enough(self, said: str, *, died: bool = False) -> None:
        """`died` is for a host that ended with no last word, and not by dshrig's hand."""
        needed_mb = _FREE_MB_AFTER_A_REFUSAL if "no space left" in said.lower() else 1
        if shutil.disk_usage(self._folder).free < needed_mb * MEGABYTE:
            raise disk_full()
        if died and _kills_for_memory() > self._kills_before:
            raise Unavailable("The system ran out of memory and killed the host. Give it more.")
        if re.search(_NO_WATCHERS, said):
            raise Unavailable("The system ran out of open files or file watchers. Free some.")
        if tight := [flag for flag, sound in _tight_limits() if died or re.search(sound, said)]:
            raise Unavailable(
                f"The host ran short under `ulimit {' '.join(tight)}`, which is no plugin's fault. "
                "Lift that limit: dshrig bounds each trial by itself."
            )


def _tight_limits() -> list[tuple[str, str]]:
    if sys.platform == "win32":
        return []
    import resource

    # Node raises its limit on open files as far as it may.
    return [
        (flag, sound)
        for name, (flag, ample, sound) in _USER_LIMITS.items()
        if 0 <= resource.getrlimit(getattr(resource, name))[name == "RLIMIT_NOFILE"] < ample
    ]


def _kills_for_memory() -> int:
    """By Linux, since it started. A container's limit counts too."""
    with suppress(OSError):
        if found := re.search(r"^oom_kill (\d+)", Path("/proc/vmstat").read_text("utf-8"), re.MULTILINE):
            return int(found[1])
    return 0
