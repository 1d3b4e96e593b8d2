"""Take a catalogue through the matrix in waves, each installed, tried and removed before long."""

import math
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Lock

from msgspec import structs

from dshrig.base.errors import DshrigError, InputError
from dshrig.base.progress import Progress, silent
from dshrig.gate.request import Request
from dshrig.matrix import ties
from dshrig.matrix.coverage import joint_outcome
from dshrig.matrix.index import Entry
from dshrig.matrix.job import Outcome, Part, Row
from dshrig.matrix.journal import Journal
from dshrig.matrix.subjects import Subject, subjects_of
from dshrig.plugins.repository import checkouts_in
from dshrig.process.interrupts import raise_if_interrupted
from dshrig.storage.scratch import remove_tree

# Where half of the plugins fail, 12 take 0.7 boots a plugin and host, 25 take 0.53 and 50 take 0.45.
# But each boot of a larger batch is slower, and a kill loses more.
BATCH = 25

# From the plugins of a wave, by their position in the catalogue, and those of them that are to be judged.
Judge = Callable[[dict[int, Subject], Sequence[int]], Part]


@dataclass(frozen=True)
class _Wave:
    positions: Sequence[int]
    folder: Path
    # With those that they need. None where they cannot be installed together.
    subjects: dict[int, Subject] | None


class Stream:
    def __init__(
        self,
        entries: Sequence[Entry],
        request: Request,
        judge: Judge,
        journal: Journal,
        folder: Path,
        progress: Progress,
    ) -> None:
        self._entries, self._request, self._judge, self._journal = entries, request, judge, journal
        self._folder, self._progress = folder, progress
        self._needs: dict[int, set[int]] = {}
        self._adding = Lock()
        self._total = 0
        self.rows: dict[int, Row] = {}
        self.outcome = Outcome()
        for part in journal.parts():
            self._add(part)
        self.resumed = len(self.rows)

    def run(self, share: Sequence[int], workers: int, *, is_local: bool) -> None:
        self._total = len(share)
        left = [position for position in share if position not in self.rows] or self._lacking()
        while left:
            # A fleet ends a wave together, so each of its workers gets several batches.
            size = math.ceil(len(left) / math.ceil(len(left) / (BATCH if is_local else BATCH * workers * 4)))
            waves = [left[start : start + size] for start in range(0, len(left), size)]
            if is_local:
                # One more than there are workers, so that one installs while the others boot.
                with ThreadPoolExecutor(workers + 1) as pool:
                    list(pool.map(lambda wave: self._try(self._install(wave)), waves))
            else:
                self._one_ahead(waves)
            left = self._lacking()

    def _one_ahead(self, waves: list[list[int]]) -> None:
        """pytest, which runs the fleet, must have the main thread."""
        with ThreadPoolExecutor(1) as pool:
            ahead = pool.submit(self._install, waves[0])
            for following in waves[1:]:
                wave, ahead = ahead.result(), pool.submit(self._install, following)
                self._try(wave)
            self._try(ahead.result())

    def _lacking(self) -> list[int]:
        """Those that failed without something that another plugin has, and have not been beside it."""
        givers = ties.givers({position: row.support for position, row in self.rows.items()})
        listed = {entry.name: position for position, entry in enumerate(self._entries) if entry.name}
        for position, row in self.rows.items():
            found = (givers.get(thing, listed.get(thing, position)) for thing in row.support.lacks)
            self._needs[position] = {*found, *row.beside} - {position}
        return [one for one, row in sorted(self.rows.items()) if self._needs[one].difference(row.beside)]

    def _install(self, positions: Sequence[int]) -> _Wave:
        folder = Path(tempfile.mkdtemp(dir=self._folder))
        with checkouts_in(folder):
            return _Wave(positions, folder, self._subjects(positions, folder))

    def _subjects(self, positions: Sequence[int], folder: Path) -> dict[int, Subject] | None:
        subjects, sources = {}, {}
        for position in ties.company(positions, self._needs):
            try:
                sources[position] = self._entries[position].source()
            except DshrigError as error:
                subjects[position] = self._absent(position, error)
        try:
            if len(set(sources.values())) < len(sources):
                raise InputError("The index names it twice.")
            found, _ = subjects_of(list(sources.values()), self._request, folder, silent)
        # Whatever a stranger's package sets off, the other thousands are still to be judged.
        except Exception as error:
            return None if positions[1:] else {positions[0]: self._absent(positions[0], error)}
        subjects |= {one: self._as_listed(one, subject) for one, subject in zip(sources, found, strict=True)}
        names = {position: subject.name for position, subject in subjects.items() if not subject.problem}
        for position in names:
            needed = {names[one] for one in self._needs.get(position, ()) if one in names}
            subjects[position] = replace(subjects[position], needs=subjects[position].needs | needed)
        for position, subject in subjects.items():
            subjects[position] = replace(subject, needs=subject.needs.intersection(names.values()))
        return dict(sorted(subjects.items()))

    def _as_listed(self, position: int, subject: Subject) -> Subject:
        entry = self._entries[position]
        if not entry.name or (subject.name, subject.version) == (entry.name, entry.version):
            return subject
        other = f"The index says {entry.name} {entry.version}, and leads to {subject.name} {subject.version}."
        return self._absent(position, InputError(subject.problem or other))

    def _absent(self, position: int, error: Exception) -> Subject:
        entry = self._entries[position]
        bug = f"Internal error: {error!r}. Please report it, with this plugin."
        problem = str(error) if isinstance(error, DshrigError) else bug
        return Subject(name=entry.name or entry.label, version=entry.version, problem=problem)

    def _try(self, wave: _Wave) -> None:
        positions, part = wave.positions, None
        try:
            part = self._judge(wave.subjects, positions) if wave.subjects else None
        except Exception as error:
            if not positions[1:]:
                part = self._judge({positions[0]: self._absent(positions[0], error)}, positions)
        finally:
            remove_tree(wave.folder)
        # A run that is told to stop kills its boots, which is no finding.
        raise_if_interrupted()
        if part is None:
            for half in (positions[: len(positions) // 2], positions[len(positions) // 2 :]):
                self._try(self._install(half))
            return
        rows = {one: self._kept(one, row) for one, row in part.rows.items()}
        part = structs.replace(part, rows=rows)
        # Where nothing was judged, the network or the workers may be at fault, and a resumed run tries again.
        if any(cell.verdict != "unknown" for row in rows.values() for cell in row.cells):
            self._journal.add(part)
        self._add(part)
        self._progress(f"Judged {len(self.rows)} of {self._total} plugins")

    def _kept(self, position: int, row: Row) -> Row:
        return Row(
            support=structs.replace(row.support, spec=self._entries[position].label),
            # Thousands of pictures would make a report that nothing can open.
            cells=[structs.replace(cell, screenshot=None) for cell in row.cells],
            beside=sorted(self._needs.get(position, ())),
        )

    def _add(self, part: Part) -> None:
        with self._adding:
            self.rows |= part.rows
            self.outcome = joint_outcome([self.outcome, part.outcome])
