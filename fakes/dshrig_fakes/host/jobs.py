"""`ctx.jobs`."""

import math
import secrets
from collections import Counter
from collections.abc import Callable
from concurrent import futures
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from typing import Literal

from dshrig.seams.basics import Disposer, SeamError, in_background
from dshrig.seams.jobs import JobHooks, JobOutcome, JobRead, JobSnapshot
from dshrig_fakes.host.agents import Agent
from dshrig_fakes.host.job_output import AskedOutput, BufferedOutput
from dshrig_fakes.host.kernel import StandInFiber
from dshrig_fakes.host.log import Log
from dshrig_fakes.host.turns import Steps
from dshrig_fakes.lines import Line

LIVE_JOBS_PER_OWNER = 10


@dataclass
class Job:
    line: Line
    snapshot: JobSnapshot
    hooks: JobHooks
    owner: object | None
    output: AskedOutput | BufferedOutput
    kill_reason: str | None = None
    ended: Future[None] = field(default_factory=Future)

    def cancel(self, reason: str | None) -> None:
        self.hooks.cancel(reason)
        self.snapshot = replace(self.snapshot, status="stopping")

    def end(self, outcome: JobOutcome) -> None:
        if self.ended.done():
            return
        detail = outcome.detail
        if self.line.adds_kill_reason and outcome.status == "killed" and self.kill_reason is not None:
            detail = self.kill_reason if detail is None else f"{detail}; {self.kill_reason}"
        self.snapshot = replace(self.snapshot, status=outcome.status, detail=detail)
        self.output.end(outcome.output or "")
        self.ended.set_result(None)

    def follow(self, log: Log) -> Steps[None]:
        try:
            self.end((yield self.hooks.done))
        except Exception as error:
            log.warn(f"jobs: the producer of {self.snapshot.id} failed: {error}")
            self.end(JobOutcome("failed", f"Error: {error}"))


@dataclass
class JobTable:
    line: Line
    controllers: list[str]
    jobs: dict[str, Job] = field(default_factory=dict)
    started: Counter[str] = field(default_factory=Counter)

    def new_id(self, kind: str) -> str:
        self.started[kind] += 1
        return f"{kind}-{self.started[kind] if self.line.counts_jobs else secrets.token_hex(8)}"

    def known_as(self, agent: object | None) -> object | None:
        return agent.id if self.line.takes_session_ids and isinstance(agent, Agent) else agent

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
        return self._caller.enlist(self._table.controllers, name)

    def start(
        self, kind: str, label: str, run: Callable[[], JobHooks], *, owner: object | None = None
    ) -> str:
        table, log = self._table, self._caller.kernel.log
        owner = table.known_as(owner)
        with self._turns:
            if not table.controllers:
                raise SeamError("background jobs unavailable: no job controller serves this agent")
            for part, text in (("kind", kind), ("label", label)):
                if not text:
                    raise SeamError(f"invalid job {part}: expected a non-empty string")
            if sum(job.owner == owner for job in table.live()) >= LIVE_JOBS_PER_OWNER:
                raise SeamError(f"background job limit reached for this owner (limit: {LIVE_JOBS_PER_OWNER})")
            hooks = run()
            job_id = table.new_id(kind)
            output = (
                BufferedOutput(hooks.read_output, self._turns, log)
                if table.line.buffers_job_output
                else AskedOutput(hooks.read_output)
            )
            snapshot = JobSnapshot(id=job_id, kind=kind, label=label, status="running")
            job = table.jobs[job_id] = Job(table.line, snapshot, hooks, owner, output)
            self._turns.start(job.follow(log))
            return job_id

    def read(self, job_id: str, caller: object | None = None) -> JobRead:
        with self._turns:
            job = self._find(job_id, caller)
            text, lossy = job.output.read()
            return JobRead(text, job.snapshot, lossy)

    def kill(
        self, job_id: str, caller: object | None = None, reason: str | None = None
    ) -> Literal["requested", "already-finished"]:
        with self._turns:
            job = self._find(job_id, caller)
            if job.ended.done():
                return "already-finished"
            job.cancel(reason)
            if reason is not None:
                job.kill_reason = reason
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
        if job.owner is not None and job.owner != self._table.known_as(caller):
            raise SeamError(f"job {job_id} belongs to another session")
        return job
