"""`matrix`, from the request to the result."""

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

from msgspec import structs

from dshrig.base.progress import Progress, silent
from dshrig.gate.request import Request
from dshrig.matrix import ties
from dshrig.matrix.batch import run_batch
from dshrig.matrix.columns import Column, columns_of
from dshrig.matrix.coverage import REUSED, joint_changes, joint_outcome
from dshrig.matrix.fleet import LOCAL, Fleet
from dshrig.matrix.index import Entry
from dshrig.matrix.job import Job, Options, Orders, Outcome, Part, Row
from dshrig.matrix.journal import Journal
from dshrig.matrix.profile import run_profile_matrix
from dshrig.matrix.ranges import with_results
from dshrig.matrix.rows import named_apart, unknown_cell
from dshrig.matrix.shard import Shard
from dshrig.matrix.stream import Stream
from dshrig.matrix.subjects import Subject, batches, claims, require_owners, subjects_of
from dshrig.plugins.plugin import Plugin
from dshrig.plugins.sources import locate_all
from dshrig.reports.matrix import Cell, Matrix, Support
from dshrig.storage.identity import code_digest, digest
from dshrig.storage.scratch import scratch

# More would make each search for a plugin that stops the host dearer than the boots that they save.
_BATCH = 50


@dataclass(frozen=True, kw_only=True)
class MatrixRequest:
    # The plugins and how to judge them. Its own hosts do not count.
    gate: Request
    hosts: Sequence[str]
    # An execnet spec for each worker.
    workers: Sequence[str] = (LOCAL,)
    shard: Shard | None = None
    # A catalogue, which takes the place of the gate's plugins.
    entries: Sequence[Entry] = ()

    @property
    def is_local(self) -> bool:
        return set(self.workers) == {LOCAL}

    @property
    def options(self) -> Options:
        return Options(**{name: getattr(self.gate, name) for name in Options.__struct_fields__})


def run_matrix(request: MatrixRequest, progress: Progress = silent) -> Matrix:
    if request.gate.profile is not None:
        return run_profile_matrix(request.gate.profile, request.gate, request.hosts, progress)
    started = time.monotonic()
    fleet = Fleet(request.workers, {})
    with scratch("matrix") as folder:
        found = (_catalogue if request.entries else _named)(request, fleet, folder, progress)
    rows, outcome = named_apart(found.rows), found.outcome
    return Matrix(
        hosts=[column.summary for column in found.columns],
        plugins=[row.support for row in rows],
        cells=[cell for row in rows for cell in row.cells],
        shard=str(request.shard) if request.shard else None,
        run=found.run,
        host_changes=joint_changes(outcome.changes, [column.name for column in found.columns]),
        checks=outcome.checks,
        isolation=outcome.isolation,
        notes=[*found.notes, *fleet.notes, *[REUSED] * bool(outcome.reused)],
        seconds=round(time.monotonic() - started, 1),
    )


@dataclass(frozen=True)
class _Found:
    columns: list[Column]
    rows: list[Row]
    outcome: Outcome
    run: str
    notes: list[str]


def _named(request: MatrixRequest, fleet: Fleet, folder: Path, progress: Progress) -> _Found:
    """The user's own plugins are one wave, so that bad input is refused before anything boots."""
    sources = locate_all(request.gate.plugins)
    with ThreadPoolExecutor(1) as pool:
        readying = pool.submit(columns_of, request.hosts, progress, request.gate.sandbox)
        subjects, config_notes = subjects_of(sources, request.gate, folder, progress)
        columns, host_notes = readying.result()
    grid = [(position, column) for position in range(len(subjects)) for column in columns]
    share = request.shard.share(grid) if request.shard else grid
    part = _Runner(request, fleet, dict(enumerate(subjects)), columns, progress).decide(share)
    run = _run_of(request, [(subject.name, subject.digest) for subject in subjects], columns)
    return _Found(columns, list(part.rows.values()), part.outcome, run, [*config_notes, *host_notes])


def _catalogue(request: MatrixRequest, fleet: Fleet, folder: Path, progress: Progress) -> _Found:
    if config := request.gate.config:
        require_owners(config)
        # Its settings are for plugins of any wave.
        request = replace(request, gate=replace(request.gate, config=structs.replace(config, overruled=True)))
    entries, everyone = request.entries, range(len(request.entries))
    columns, notes = columns_of(request.hosts, progress, request.gate.sandbox)
    run = _run_of(request, [entry.identity() for entry in entries], columns)

    def judge(subjects: dict[int, Subject], wanted: Sequence[int]) -> Part:
        part = _Runner(request, fleet, subjects, columns, progress).decide(list(product(wanted, columns)))
        return structs.replace(part, rows={position: part.rows[position] for position in wanted})

    builds = [(one.host and one.host.fingerprint, bool(one.summary.problem)) for one in columns]
    journal = Journal(digest(run, str(request.shard), builds), rerun=request.gate.rerun)
    stream = Stream(entries, request.gate, judge, journal, folder, progress)
    share = request.shard.share(everyone) if request.shard else everyone
    stream.run(share, len(request.workers), is_local=request.is_local)
    journal.close()
    rows = [
        stream.rows.get(position)
        or Row(support=Support(name=one.name or one.label, version=one.version, spec=one.label), cells=[])
        for position, one in enumerate(entries)
    ]
    if stream.resumed:
        notes.append(f"An interrupted run had judged {stream.resumed} of the plugins. --rerun starts afresh.")
    return _Found(columns, rows, stream.outcome, run, notes)


def _run_of(request: MatrixRequest, plugins: object, columns: list[Column]) -> str:
    hosts = [(column.version or column.name, column.summary.revision) for column in columns]
    return digest(code_digest(), request.options, plugins, hosts)


class _Runner:
    """Judges one wave: plugins that are installed, by their position in the matrix."""

    def __init__(
        self,
        request: MatrixRequest,
        fleet: Fleet,
        subjects: dict[int, Subject],
        columns: list[Column],
        progress: Progress,
    ) -> None:
        self._request, self._fleet, self._progress = request, fleet, progress
        self._all_subjects, self._all_columns = subjects, columns
        self._outcomes: dict[Job, Outcome] = {}
        self._cells: dict[tuple[str, str], Cell] = {}
        self._subjects = {one.name: one for one in subjects.values() if not one.problem}
        self._columns = {one.name: one for one in columns if not one.summary.problem}
        self._given = {name for column in self._columns.values() for name in column.offers}
        sources = (one.source for one in subjects.values() if one.source)
        self._gate = replace(request.gate, hidden=(*request.gate.hidden, *sources))

    def decide(self, share: Sequence[tuple[int, Column]]) -> Part:
        subjects, columns = self._all_subjects, self._all_columns
        versions = {one.version: one.name for one in columns if one.version}
        with ThreadPoolExecutor(1) as pool:
            declared = pool.submit(claims, list(subjects.values()), versions)
            self._try([(subjects[position], column) for position, column in share])
        cells: dict[int, list[Cell]] = {position: [] for position in subjects}
        for position, column in share:
            name, problem = subjects[position].name, subjects[position].problem or column.summary.problem
            cell = unknown_cell(name, column.name, problem) if problem else self._cells[name, column.name]
            cells[position].append(cell)
        rows = {}
        for (position, own), support in zip(cells.items(), declared.result(), strict=True):
            support = with_results(support, [column.summary for column in columns], own)
            if self._request.entries and (plugin := subjects[position].plugin):
                support = self._with_ties(support, plugin, own)
            rows[position] = Row(support=support, cells=own)
        return Part(rows=rows, outcome=joint_outcome(list(self._outcomes.values())))

    def _try(self, share: Sequence[tuple[Subject, Column]]) -> None:
        wanted = [
            (one.name, column.name) for one, column in share if not (one.problem or column.summary.problem)
        ]
        hosts = tuple(dict.fromkeys(host for _, host in wanted))
        self._run(list(self._jobs(list(dict.fromkeys(plugin for plugin, _ in wanted)), hosts)))
        # A service that no host has may be given by a plugin of another batch or shard.
        waits = [
            job for job, one in self._outcomes.items() if set().union(*one.awaited.values()) - self._given
        ]
        if not self._request.entries and any(len(job.plugins) < len(self._subjects) for job in waits):
            self._run([Job(plugins=tuple(self._subjects), hosts=tuple(self._columns))])

    def _with_ties(self, support: Support, plugin: Plugin, cells: list[Cell]) -> Support:
        """A catalogue is too large to meet in one batch, so the stream brings together those that must."""
        gives, lacks, met = ties.declared_gifts(plugin), ties.declared_wants(plugin), set(self._given)
        for job, outcome in self._outcomes.items():
            if plugin.name in job.plugins:
                gives |= outcome.provided.get(plugin.name, set())
                lacks |= outcome.awaited.get(plugin.name, set())
                present = filter(None, (self._subjects[name].plugin for name in job.plugins))
                met.update(*outcome.provided.values(), *map(ties.declared_gifts, present))
        lacks = set() if all(cell.works for cell in cells) else lacks - met
        return structs.replace(support, gives=sorted(gives - self._given), lacks=sorted(lacks))

    def _jobs(self, plugins: list[str], hosts: tuple[str, ...]) -> Iterator[Job]:
        machines = 1 if self._request.is_local else len(self._request.workers)
        most = min(_BATCH, math.ceil(len(plugins) / machines))
        for batch in batches([self._subjects[name] for name in plugins], most):
            yield Job(plugins=self._with_needs(batch), hosts=hosts, is_survey=bool(self._request.entries))

    def _with_needs(self, plugins: list[str]) -> tuple[str, ...]:
        for plugin in plugins:
            plugins += self._subjects[plugin].needs.difference(plugins)
        return tuple(name for name in self._subjects if name in plugins)

    def _run(self, jobs: list[Job]) -> None:
        if self._request.is_local:
            with ThreadPoolExecutor(len(self._request.workers)) as pool:
                for job, outcome in zip(jobs, pool.map(self._run_here, jobs), strict=True):
                    self._finish(job, outcome)
        while left := [job for job in jobs if job not in self._outcomes]:
            specs = {name: column.spec for name, column in self._columns.items()}
            hidden = tuple(map(str, self._gate.hidden))
            orders = Orders(
                jobs=left, hosts=specs, options=self._request.options, rerun=self._gate.rerun, hidden=hidden
            )
            self._fleet.tarballs = {name: one.tarball for name, one in self._subjects.items() if one.tarball}
            self._fleet.run(orders, self._finish)

    def _run_here(self, job: Job) -> Outcome:
        plugins = [plugin for name in job.plugins if (plugin := self._subjects[name].plugin)]
        hosts = {name: column.host for name, column in self._columns.items() if column.host}
        return run_batch(job, self._gate, plugins, hosts, self._progress)

    def _finish(self, job: Job, outcome: Outcome) -> None:
        self._outcomes[job] = outcome
        problem = outcome.problem or ""
        lost: Iterable[Cell] = (unknown_cell(one, host, problem) for one in job.plugins for host in job.hosts)
        self._cells |= {(cell.plugin, cell.host): cell for cell in (lost if problem else outcome.cells)}
        self._progress(f"Tried {job.label}")
