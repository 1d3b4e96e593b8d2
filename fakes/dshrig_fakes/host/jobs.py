"""`ctx.jobs`."""

import math
from collections import Counter
from collections.abc import Callable
from concurrent import futures
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from typing import Literal

from dshrig.seams.basics import Disposer, SeamError, in_background
from dshrig.seams.jobs import JobHooks, JobOutcome, JobRead, JobSnapshot
from dshrig_fakes.host.kernel import StandInFiber
from dshrig_fakes.host.log import Log
from dshrig_fakes.host.turns import Steps

LIVE_JOBS_PER_OWNER = 10


@dataclass
class Job:
    snapshot: JobSnapshot
    hooks: JobHooks
    owner: object | None
    output: str = ""
    ended: Future[None] = field(default_factory=Future)

    def cancel(self, reason: str | None) -> None:
        self.hooks.cancel(reason)
        self.snapshot = replace(self.snapshot, status="stopping")

    def end(self, outcome: JobOutcome) -> None:
        if not self.ended.done():
            self.snapshot = replace(self.snapshot, status=outcome.status, detail=outcome.detail)
            self.output = outcome.output or ""
            self.ended.set_result(None)

    def follow(self, log: Log) -> Steps[None]:
        try:
            self.end((yield self.hooks.done))
        except Exception as error:
            log.warn(f"jobs: the producer of {self.snapshot.id} failed: {error}")
            self.end(JobOutcome("failed", f"Error: {error}"))


@dataclass
class JobTable:
    controllers: list[str]
    jobs: dict[str, Job] = field(default_factory=dict)
    started: Counter[str] = field(default_factory=Counter)

    def live(self) -> list[Job]:
        return [job for job in self.jobs.values() if not job.ended.done()]

    def shut_down(self) -> Steps[None]:
        live = self.live()
        for job in live:
            try:
                job.cancel("jobs service disposed")
            except Exception as error:
                job.end(JobOutcome("failed", f"cancel threw during teardown: {error}"))
        for job in live:
            yield job.ended


class StandInJobs:
    def __init__(self, table: JobTable, caller: StandInFiber) -> None:
        self._table = table
        self._caller = caller
        self._turns = caller.kernel.turns

    def attach_controller(self, name: str) -> Disposer:
        def add() -> Disposer:
            self._table.controllers.append(name)
            return lambda: self._table.controllers.remove(name)

        return self._caller.effect(add)

    def start(
        self, kind: str, label: str, run: Callable[[], JobHooks], *, owner: object | None = None
    ) -> str:
        table = self._table
        with self._turns:
            if not table.controllers:
                raise SeamError("background jobs unavailable: no job controller serves this agent")
            for part, text in (("kind", kind), ("label", label)):
                if not text:
                    raise SeamError(f"invalid job {part}: expected a non-empty string")
            if sum(job.owner is owner for job in table.live()) >= LIVE_JOBS_PER_OWNER:
                raise SeamError(f"background job limit reached for this owner (limit: {LIVE_JOBS_PER_OWNER})")
            hooks = run()
            table.started[kind] += 1
            job_id = f"{kind}-{table.started[kind]}"
            job = Job(JobSnapshot(id=job_id, kind=kind, label=label, status="running"), hooks, owner)
            table.jobs[job_id] = job
            self._turns.start(job.follow(self._caller.kernel.log))
            return job_id

    def read(self, job_id: str, caller: object | None = None) -> JobRead:
        with self._turns:
            job = self._find(job_id, caller)
            return JobRead(job.hooks.read_output() if job.hooks.read_output else job.output, job.snapshot)

    def kill(
        self, job_id: str, caller: object | None = None, reason: str | None = None
    ) -> Literal["requested", "already-finished"]:
        with self._turns:
            job = self._find(job_id, caller)
            if job.ended.done():
                return "already-finished"
            job.cancel(reason)
            return "requested"

    def wait(self, job_id: str, timeout_ms: float, caller: object | None = None) -> Future[JobSnapshot]:
        def until_ended() -> Steps[JobSnapshot]:
            job = self._find(job_id, caller)
            if not 0 < timeout_ms < math.inf:
                raise SeamError(f"invalid wait timeout: expected a positive number, got {timeout_ms}")
            if not job.ended.done():
                yield in_background(lambda: futures.wait([job.ended], timeout_ms / 1000))
            return job.snapshot

        return self._turns.start(until_ended())

    def _find(self, job_id: str, caller: object | None) -> Job:
        job = self._table.jobs.get(job_id)
        if job is None:
            raise SeamError(f"unknown job {job_id}")
        if job.owner is not None and job.owner is not caller:
            raise SeamError(f"job {job_id} belongs to another session")
        return job
