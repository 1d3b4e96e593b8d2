"""Background jobs."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import pytest

from dshrig.seams.basics import SeamError, SeamMissing
from dshrig.seams.context import Context
from dshrig.seams.jobs import JobHooks, JobOutcome, Jobs
from dshrig.seams.provider import Provider, Scope
from dshrig_conformance.host.plugin_samples import DEADLINE, fail, mount
from dshrig_conformance.host.subprocess_stage import eventually
from dshrig_conformance.requirement import Observed, requirement

JOBS = "packages/jobs/jobs-local/src/index.ts"
DEADLINE_MS = DEADLINE * 1000


class Work:
    """A job that ends when it is told to, or when it is cancelled."""

    def __init__(self, read_output: Callable[[], str] | None = None) -> None:
        self.done: Future[JobOutcome] = Future()
        self.reasons: list[str | None] = []
        self._read_output = read_output

    def run(self) -> JobHooks:
        return JobHooks(cancel=self.cancel, done=self.done, read_output=self._read_output)

    def cancel(self, reason: str | None) -> None:
        self.reasons.append(reason)
        if not self.done.done():
            self.done.set_result(JobOutcome("killed"))


class Stream:
    """A `readOutput` that gives what was written since it was last called."""

    def __init__(self, *written: str) -> None:
        self.unread = deque(written)

    def __call__(self) -> str:
        return "".join(self.unread.popleft() for _ in range(len(self.unread)))


def jobs_of(ctx: Context) -> Jobs:
    if (service := ctx.jobs()) is None:
        raise SeamMissing("This host has no jobs service.")
    return service


@pytest.fixture
def jobs(dsh_bare: Scope) -> Jobs:
    service = jobs_of(dsh_bare.ctx)
    service.attach_controller("dshrig")
    return service


@requirement("jobs.need-controller", source=JOBS)
def test_a_job_needs_a_controller(dsh_bare: Scope) -> None:
    """A job starts only while some plugin has a controller attached."""
    jobs = jobs_of(dsh_bare.ctx)

    def controller(ctx: Context) -> None:
        jobs_of(ctx).attach_controller("dshrig")

    fiber = mount(dsh_bare.ctx, controller)
    jobs.start("sample", "served", Work().run)
    fiber.dispose().result(DEADLINE)
    with pytest.raises(SeamError, match="no job controller"):
        jobs.start("sample", "not served", Work().run)


@requirement("jobs.ids", source=JOBS)
def test_ids_count_by_kind(jobs: Jobs) -> None:
    """A job's id is its kind and a count for that kind. A start that throws uses no number."""
    with pytest.raises(SeamError, match="sample failure"):
        jobs.start("a", "label", fail)
    assert [jobs.start(kind, "label", Work().run) for kind in "aba"] == ["a-1", "b-1", "a-2"]


@requirement("jobs.kind-and-label", source=JOBS)
def test_kind_and_label_are_needed(jobs: Jobs) -> None:
    """An empty kind or label is refused."""
    with pytest.raises(SeamError, match="invalid job kind"):
        jobs.start("", "label", Work().run)
    with pytest.raises(SeamError, match="invalid job label"):
        jobs.start("sample", "", Work().run)


@requirement("jobs.outcome", source=JOBS)
def test_wait_gives_the_outcome(jobs: Jobs, observed: Observed) -> None:
    """`wait` ends with the status and detail that the job reported."""
    work = Work()
    ended = jobs.wait(jobs.start("sample", "label", work.run), DEADLINE_MS)
    work.done.set_result(JobOutcome("completed", "exit 0"))
    snapshot = ended.result(DEADLINE)
    observed(snapshot={name: value for name, value in vars(snapshot).items() if name != "id"})
    assert (snapshot.label, snapshot.status, snapshot.detail) == ("label", "completed", "exit 0")


@requirement("jobs.wait-timeout", source=JOBS)
def test_a_wait_that_times_out_is_no_error(jobs: Jobs) -> None:
    """A `wait` that times out gives the running job, and does not cancel it."""
    work = Work()
    snapshot = jobs.wait(jobs.start("sample", "label", work.run), 1).result(DEADLINE)
    assert (snapshot.status, work.reasons) == ("running", [])


@requirement("jobs.final-output", source=JOBS)
def test_final_output_can_be_read_again(jobs: Jobs) -> None:
    """A job with no `readOutput` reads as empty until it ends, and then as its whole output each time."""
    work = Work()
    job = jobs.start("sample", "label", work.run)
    before = jobs.read(job).text
    work.done.set_result(JobOutcome("completed", output="all"))
    jobs.wait(job, DEADLINE_MS).result(DEADLINE)
    assert [before, jobs.read(job).text, jobs.read(job).text] == ["", "all", "all"]


@requirement("jobs.streamed-output", source=JOBS)
def test_each_read_asks_the_job(jobs: Jobs) -> None:
    """Each `read` gives what the job's `readOutput` returns then, even after the job has ended."""
    stream = Stream("one")
    work = Work(stream)
    job = jobs.start("sample", "label", work.run)
    texts = [jobs.read(job).text]
    work.done.set_result(JobOutcome("completed"))
    jobs.wait(job, DEADLINE_MS).result(DEADLINE)
    stream.unread.append("two")
    assert [*texts, jobs.read(job).text, jobs.read(job).text] == ["one", "two", ""]


@requirement("jobs.output-arrives", source=JOBS)
def test_streamed_output_is_read_once(jobs: Jobs) -> None:
    """What a job streams can be read while it runs, in order and once. Its last words outlast its end."""
    stream = Stream("one ")
    work = Work(stream)
    job = jobs.start("sample", "label", work.run)
    stream.unread.append("two ")
    texts = []

    def has_come() -> bool:
        texts.append(jobs.read(job).text)
        return "two" in texts[-1]

    eventually(has_come, "the output can be read")
    stream.unread.append("three")
    work.done.set_result(JobOutcome("completed", output="not for a job that streams"))
    jobs.wait(job, DEADLINE_MS).result(DEADLINE)
    assert ("".join(texts), jobs.read(job).text, jobs.read(job).text) == ("one two ", "three", "")


@requirement("jobs.long-output", source=JOBS)
def test_a_read_says_when_it_lost_output(jobs: Jobs, observed: Observed) -> None:
    """A read of a long output gives its end in whole characters, and says whether the rest was dropped."""
    text = "€" * 100_000 + "end"
    read = jobs.read(jobs.start("sample", "label", Work(Stream(text)).run))
    observed(kept_bytes=len(read.text.encode()))
    assert (read.text[-4:], text.endswith(read.text), read.lossy) == ("€end", True, read.text != text)


@requirement("jobs.kill", source=JOBS)
def test_kill_only_asks(jobs: Jobs) -> None:
    """`kill` passes its reason to `cancel`. The job is stopping until it reports its own end."""
    reasons: list[str | None] = []
    done: Future[JobOutcome] = Future()
    job = jobs.start("sample", "label", lambda: JobHooks(cancel=reasons.append, done=done))
    try:
        assert jobs.kill(job, reason="enough") == "requested"
        assert jobs.wait(job, 1).result(DEADLINE).status == "stopping"
    finally:
        done.set_result(JobOutcome("killed"))
    assert jobs.wait(job, DEADLINE_MS).result(DEADLINE).status == "killed"
    assert (jobs.kill(job), reasons) == ("already-finished", ["enough"])


@requirement("jobs.kill-detail", source=JOBS)
def test_a_killed_job_keeps_its_detail(jobs: Jobs, observed: Observed) -> None:
    """The detail of a killed job begins with the one that it reported."""
    done: Future[JobOutcome] = Future()
    hooks = JobHooks(cancel=lambda _: done.set_result(JobOutcome("killed", "stopped")), done=done)
    job = jobs.start("sample", "label", lambda: hooks)
    jobs.kill(job, reason="enough")
    detail = jobs.wait(job, DEADLINE_MS).result(DEADLINE).detail
    observed(detail=detail)
    assert str(detail).startswith("stopped")


@requirement("jobs.rejected-promise", source=JOBS)
def test_a_rejection_fails_the_job(jobs: Jobs) -> None:
    """A job whose `done` rejects has failed, with the error as its detail."""
    work = Work()
    job = jobs.start("sample", "label", work.run)
    work.done.set_exception(SeamError("sample failure"))
    snapshot = jobs.wait(job, DEADLINE_MS).result(DEADLINE)
    assert snapshot.status == "failed"
    assert "sample failure" in str(snapshot.detail)


@requirement("jobs.unknown", source=JOBS)
def test_an_unknown_id_throws(jobs: Jobs) -> None:
    """Reading or killing a job that does not exist throws."""
    for act in (jobs.read, jobs.kill):
        with pytest.raises(SeamError, match="unknown job"):
            act("sample-1")


@requirement("jobs.owner-only", source=JOBS)
def test_the_caller_is_the_agent_itself(dsh_host: Scope) -> None:
    """The service takes only the agent itself for a job's owner, and not its session id."""
    owner: Any = dsh_host.agent()
    jobs = jobs_of(dsh_host.ctx)
    jobs.attach_controller("dshrig")
    job = jobs.start("sample", "label", Work().run, owner=owner)
    try:
        answer: str = jobs.kill(job, owner.id)
    except SeamError as error:
        answer = str(error)
    jobs.kill(job, owner)
    assert "another session" in answer


@requirement("jobs.private", source=JOBS)
def test_an_owned_job_is_private(dsh_host: Scope) -> None:
    """Nobody but its owner may read or kill a job."""
    jobs, owner = jobs_of(dsh_host.ctx), dsh_host.agent()
    jobs.attach_controller("dshrig")
    job = jobs.start("sample", "label", Work().run, owner=owner)
    for stranger in (dsh_host.agent(), None):
        for act in (jobs.read, jobs.kill):
            with pytest.raises(SeamError, match="another session"):
                act(job, stranger)
    assert jobs.kill(job, owner) == "requested"


@requirement("jobs.limit", source=JOBS)
def test_ten_jobs_at_once(jobs: Jobs) -> None:
    """An eleventh job is refused until one of the ten has ended."""
    first, *_ = (jobs.start("sample", "label", Work().run) for _ in range(10))
    with pytest.raises(SeamError, match="limit reached"):
        jobs.start("sample", "label", Work().run)
    jobs.kill(first)
    jobs.wait(first, DEADLINE_MS).result(DEADLINE)
    assert jobs.wait(jobs.start("sample", "label", Work().run), 1).result(DEADLINE).status == "running"


@requirement("jobs.cancelled-at-shutdown", source=JOBS)
def test_the_service_cancels_its_jobs(dsh_provider: Provider) -> None:
    """Disposing the jobs service cancels the jobs that still run."""
    work = Work()
    with dsh_provider.bare_scope() as scope:
        jobs = jobs_of(scope.ctx)
        jobs.attach_controller("dshrig")
        jobs.start("sample", "label", work.run)
    assert work.reasons == ["jobs service disposed"]
