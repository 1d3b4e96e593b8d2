"""The outcomes of finished jobs, kept so that a run resumes and a rerun costs only what changed."""

from pathlib import Path

import msgspec

from dshrig.matrix.cells import is_final
from dshrig.matrix.job import Outcome, decode, encode
from dshrig.reports.files import write_atomically
from dshrig.storage.cache import cache_errors, cache_file, remove_old_files

FORMAT = 1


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


def forget_old() -> None:
    remove_old_files(_path("any").parent, "*.json")


def _path(key: str) -> Path:
    return cache_file(f"matrix-{FORMAT}") / f"{key}.json"
