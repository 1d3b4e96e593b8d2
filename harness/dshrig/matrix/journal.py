"""What an unfinished run has found so far, on disk, so that a kill costs only the batches under way."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress

import msgspec

from dshrig.gate.store import RERUN_VARIABLE
from dshrig.matrix.job import Part, decode, encode
from dshrig.reports.files import write_atomically
from dshrig.storage.cache import cache_errors, cache_file, remove_old_files
from dshrig.storage.scratch import remove_tree


class Journal:
    def __init__(self, key: str, *, rerun: bool) -> None:
        self._folder = cache_file("matrix-journals") / key
        remove_old_files(self._folder.parent, "*/*.json")
        if rerun or os.environ.get(RERUN_VARIABLE):
            self.close()

    def parts(self) -> Iterator[Part]:
        """Oldest first. One that a crash of the machine has damaged is made again."""
        for path in sorted(self._folder.glob("*.json")):
            with suppress(OSError, ValueError, msgspec.ValidationError):
                yield decode(path.read_bytes(), Part)

    def add(self, part: Part) -> None:
        with cache_errors():
            write_atomically(self._folder / f"{time.time_ns()}-{min(part.rows)}.json", encode(part).encode())

    def close(self) -> None:
        """A tag may move, so the next run starts afresh."""
        remove_tree(self._folder)
