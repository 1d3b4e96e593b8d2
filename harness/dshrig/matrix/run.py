"""`matrix`, from the request to the result."""

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from dshrig.base.progress import Progress, silent
from dshrig.gate.request import Request
from dshrig.matrix.batch import run_batch
from dshrig.matrix.columns import Column, columns_of
from dshrig.matrix.coverage import REUSED, joint_changes, joint_checks, joint_isolation
from dshrig.matrix.fleet import LOCAL, Fleet
from dshrig.matrix.job import Job, Options, Orders, Outcome
from dshrig.matrix.profile import run_profile_matrix
from dshrig.matrix.ranges import with_results
from dshrig.matrix.rows import unknown_cell
from dshrig.matrix.shard import Shard
from dshrig.matrix.subjects import Subject, claims, subjects_of
from dshrig.plugins.sources import locate_all
from dshrig.reports.matrix import Cell, Matrix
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


def run_matrix(request: MatrixRequest, progress: Progress = silent) -> Matrix:
    if request.gate.profile is not None:
        return run_profile_matrix(request.gate.profile, request.gate, request.hosts, progress)
    started = time.monotonic()
    sources = locate_all(request.gate.plugins)
    with scratch("matrix") as folder, ThreadPoolExecutor(1) as pool:
        readying = pool.submit(columns_of, request.hosts, progress, request.gate.sandbox)
        subjects, config_notes = subjects_of(sources, request.gate, folder, progress)
        columns, host_notes = readying.result()
        declared = pool.submit(claims, subjects, {one.version: one.name for one in columns if one.version})
        grid = [(subject, column) for subject in subjects for column in columns]
        share = request.shard.share(grid) if request.shard else grid
        runner = _Runner(request, subjects, columns, progress)
        runner.decide(share)
    names, ran = [column.name for column in columns], runner.outcomes.values()
    cells = [
        unknown_cell(subject.name, column.name, problem)
        if (problem := subject.problem or column.summary.problem)
        else runner.cells[subject.name, column.name]
        for subject, column in share
    ]
    hosts = [column.summary for column in columns]
    return Matrix(
        hosts=hosts,
        plugins=[with_results(support, hosts, cells) for support in declared.result()],
        cells=cells,
        shard=str(request.shard) if request.shard else None,
        run=digest(
            code_digest(),
            runner.options,
            [(subject.name, subject.digest) for subject in subjects],
            [(column.version or column.name, column.summary.revision) for column in columns],
        ),
        host_changes=joint_changes((changes for one in ran for changes in one.changes), names),
        checks=joint_checks(check for one in ran for check in one.checks),
        isolation=joint_isolation([one.isolation for one in ran if one.isolation]),
        notes=[*config_notes, *host_notes, *runner.fleet.notes, *[REUSED] * any(one.reused for one in ran)],
        seconds=round(time.monotonic() - started, 1),
    )


class _Runner:
    def __init__(
        self, request: MatrixRequest, subjects: list[Subject], columns: list[Column], progress: Progress
    ) -> None:
        gate = request.gate
        self.options = Options(
            allow_scripts=gate.allow_scripts,
            browser=gate.browser,
            sandbox=gate.sandbox,
            timeout=gate.timeout,
            config=gate.config,
        )
        self.fleet = Fleet(request.workers, {one.name: one.tarball for one in subjects if one.tarball})
        self.outcomes: dict[Job, Outcome] = {}
        self.cells: dict[tuple[str, str], Cell] = {}
        self._subjects = {one.name: one for one in subjects if not one.problem}
        self._columns = {one.name: one for one in columns if not one.summary.problem}
        self._gate = replace(gate, hidden=(*gate.hidden, *(one.source for one in subjects if one.source)))
        self._workers, self._progress = request.workers, progress

    def decide(self, share: Sequence[tuple[Subject, Column]]) -> None:
        wanted = [
            (one.name, column.name) for one, column in share if not (one.problem or column.summary.problem)
        ]
        hosts = tuple(dict.fromkeys(host for _, host in wanted))
        self._run(list(self._jobs(list(dict.fromkeys(plugin for plugin, _ in wanted)), hosts)))
        # A service that no host has may be given by a plugin of another batch or shard.
        given = {name for column in self._columns.values() for name in column.offers}
        waits = [job for job, one in self.outcomes.items() if set().union(*one.awaited.values()) - given]
        if any(len(job.plugins) < len(self._subjects) for job in waits):
            self._run([Job(plugins=tuple(self._subjects), hosts=tuple(self._columns))])

    def _jobs(self, plugins: list[str], hosts: tuple[str, ...]) -> Iterator[Job]:
        machines = 1 if self._is_local else len(self._workers)
        size = min(_BATCH, math.ceil(len(plugins) / machines)) or 1
        for start in range(0, len(plugins), size):
            yield Job(plugins=self._with_needs(plugins[start : start + size]), hosts=hosts)

    def _with_needs(self, plugins: list[str]) -> tuple[str, ...]:
        for plugin in plugins:
            plugins += self._subjects[plugin].needs.difference(plugins)
        return tuple(name for name in self._subjects if name in plugins)

    @property
    def _is_local(self) -> bool:
        return set(self._workers) == {LOCAL}

    def _run(self, jobs: list[Job]) -> None:
        if self._is_local:
            with ThreadPoolExecutor(len(self._workers)) as pool:
                for job, outcome in zip(jobs, pool.map(self._run_here, jobs), strict=True):
                    self._finish(job, outcome)
        while left := [job for job in jobs if job not in self.outcomes]:
            specs = {name: column.spec for name, column in self._columns.items()}
            hidden = tuple(map(str, self._gate.hidden))
            orders = Orders(
                jobs=left, hosts=specs, options=self.options, rerun=self._gate.rerun, hidden=hidden
            )
            self.fleet.run(orders, self._finish)

    def _run_here(self, job: Job) -> Outcome:
        plugins = [plugin for name in job.plugins if (plugin := self._subjects[name].plugin)]
        hosts = {name: column.host for name, column in self._columns.items() if column.host}
        return run_batch(job, self._gate, plugins, hosts, self._progress)

    def _finish(self, job: Job, outcome: Outcome) -> None:
        self.outcomes[job] = outcome
        problem = outcome.problem or ""
        lost: Iterable[Cell] = (unknown_cell(one, host, problem) for one in job.plugins for host in job.hosts)
        self.cells |= {(cell.plugin, cell.host): cell for cell in (lost if problem else outcome.cells)}
        self._progress(f"Tried {job.label}")
