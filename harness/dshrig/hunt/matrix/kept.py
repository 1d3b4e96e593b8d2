"""The outcomes of finished jobs, kept so that a run resumes and a rerun costs only what changed."""

import time
from contextlib import suppress
from pathlib import Path

import msgspec

from dshrig.cache import cache_errors, cache_file
from dshrig.hunt.matrix.cells import is_final
from dshrig.hunt.matrix.job import Outcome, decode, encode
from dshrig.reports.files import write_atomically

FORMAT = 1
_KEPT_SECONDS = 30 * 24 * 3600


def recall(key: str) -> Outcome | None:
    try:
        return decode(_path(key).read_bytes(), Outcome)
    except (OSError, ValueError, msgspec.ValidationError):
        return None


def keep(key: str, outcome: Outcome) -> None:
    """An outcome that is not final also displaces the one that was kept."""
    with cache_errors():
        if outcome.results and all(map(is_final, outcome.results.values())):
            write_atomically(_path(key), encode(outcome).encode())
        else:
            _path(key).unlink(missing_ok=True)


def drop_old() -> None:
    for path in _path("any").parent.glob("*.json"):
        # Another run may be removing it too.
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _KEPT_SECONDS:
                path.unlink()


def _path(key: str) -> Path:
    return cache_file(f"matrix-{FORMAT}") / f"{key}.json"
