"""What a trial may take of the machine, and whether the machine had enough to give."""

import os
import shutil
from pathlib import Path

from dshrig.cache import disk_full
from dshrig.errors import InputError

MEGABYTE = 2**20
MEMORY_VARIABLE = "DSHRIG_TRIAL_MEMORY_MB"
_DEFAULT_MEMORY_MB = 2048
# Whoever was refused a write may have deleted the part that it had written.
_FREE_MB_AFTER_A_REFUSAL = 256


def memory_limit_mb() -> int:
    chosen = os.environ.get(MEMORY_VARIABLE, "").strip() or str(_DEFAULT_MEMORY_MB)
    if not chosen.isdecimal() or not int(chosen):
        raise InputError(f"{MEMORY_VARIABLE} is {chosen!r}. Set it to a number of megabytes, such as 4096.")
    return int(chosen)


def require_room(folder: Path, said: str) -> None:
    """On a full disk anything may fail, so what a trial `said` there is no evidence against a plugin."""
    needed_mb = _FREE_MB_AFTER_A_REFUSAL if "no space left" in said.lower() else 1
    if shutil.disk_usage(folder).free < needed_mb * MEGABYTE:
        raise disk_full()
