"""`matrix`, from the request to the result."""

import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from dshrig.base.progress import Progress, silent
from dshrig.gate.request import Request
from dshrig.matrix import kept
from dshrig.matrix.cells import unknown_cell
from dshrig.matrix.columns import Column, columns_of
from dshrig.matrix.coverage import joint_changes, joint_checks, joint_isolation
from dshrig.matrix.fleet import LOCAL, Fleet
from dshrig.matrix.identity import code_digest, digest
from dshrig.matrix.job import Job, Options, Orders, Outcome
from dshrig.matrix.plan import Decided, Plan
from dshrig.matrix.ranges import with_results
from dshrig.matrix.shard import Shard
from dshrig.matrix.subjects import Subject, claims, subjects_of
from dshrig.plugins.sources import locate_all
from dshrig.reports.matrix import HostChanges, Matrix
from dshrig.storage.scratch import scratch
from dshrig.tools import toolchain
from dshrig.trial.confinement import isolation

_REUSED = "Cells that an earlier run had finished with the same inputs were reused. --rerun boots them again."


@dataclass(frozen=True, kw_only=True)
class MatrixRequest:
    # The plugins and how to judge them. Its own hosts do not count.
    gate: Request
    hosts: Sequence[str]
    # An execnet spec for each worker.
    workers: Sequence[str] = (LOCAL,)
    shard: Shard | None = None
    # True leaves the outcomes of earlier runs unread.
    rerun: bool = False


def run_matrix(request: MatrixRequest, progress: Progress = silent) -> Matrix:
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
        decided = runner.decide(share)
    names = [column.name for column in columns]
    cells = [
        unknown_cell(subject.name, column.name, problem)
        if (problem := subject.problem or column.summary.problem)
        else decided[subject.name, column.name].cell
        for subject, column in share
    ]
    ran = [one for one in decided.values() if one.outcome.results]
    changes = (
        HostChanges(baseline=one.cell.compared_with, target=one.cell.host, changes=one.outcome.changes)
        for one in ran
        if one.cell.compared_with
    )
    reused = any(one.job in runner.recalled for one in ran)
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
        host_changes=joint_changes(changes, names),
        checks=joint_checks(check for one in ran for check in one.outcome.checks),
        isolation=joint_isolation([one.outcome.isolation for one in ran]),
        notes=[*config_notes, *host_notes, *runner.fleet.notes, *([_REUSED] if reused else [])],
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
        self.recalled: set[Job] = set()
        self._subjects = {one.name: one for one in subjects if not one.problem}
        self._columns = {one.name: one for one in columns if not one.summary.problem}
        self._hidden = tuple(str(path) for path in (*gate.hidden, *(one.source for one in subjects)) if path)
        self._rerun, self._progress = request.rerun, progress
        self._outcomes: dict[Job, Outcome] = {}
        # What other machines found is kept apart: they may run another system.
        elsewhere = sorted({spec for spec in request.workers if spec != LOCAL})
        machine = (sys.platform, toolchain.node_version(), isolation(gate.sandbox), elsewhere)
        self._setting = digest(code_digest(), machine, self.options)

    def decide(self, share: Sequence[tuple[Subject, Column]]) -> dict[tuple[str, str], Decided]:
        """In rounds, because an outcome says which job comes next."""
        kept.forget_old()
        wanted: dict[str, set[str]] = {name: set() for name in self._subjects}
        for subject, column in share:
            wanted.get(subject.name, set()).add(column.name)
        needs = {name: subject.needs for name, subject in self._subjects.items()}
        specs = {name: column.spec for name, column in self._columns.items()}
        while True:
            plan = Plan(needs, list(self._columns), self._outcome_of)
            decided = [one for plugin, hosts in wanted.items() for one in plan.row(plugin, hosts)]
            if not plan.missing:
                return {(one.cell.plugin, one.cell.host): one for one in decided}
            total = sum(len(hosts & self._columns.keys()) for hosts in wanted.values())
            self._progress(f"{len(decided)} of {total} cells are decided. Trying {len(plan.missing)} more")
            orders = Orders(jobs=list(plan.missing), hosts=specs, options=self.options, hidden=self._hidden)
            self.fleet.run(orders, self._finish)

    def _outcome_of(self, job: Job) -> Outcome | None:
        if job not in self._outcomes and not self._rerun and (outcome := kept.recall(self._key(job))):
            self._outcomes[job] = outcome
            self.recalled.add(job)
        return self._outcomes.get(job)

    def _finish(self, job: Job, outcome: Outcome) -> None:
        self._outcomes[job] = outcome
        kept.keep(self._key(job), outcome)
        self._progress(f"Tried {job.label}")

    def _key(self, job: Job) -> str:
        plugins = [(self._subjects[name].digest, self._subjects[name].packages) for name in job.plugins]
        builds = [self._columns[name].host for name in (job.baseline, job.target) if name]
        return digest(self._setting, job, plugins, [host and host.fingerprint for host in builds])
