"""One producer through the jobs seam, as the host's own job tools show it to a model."""

from concurrent.futures import Future
from contextlib import closing

import pytest

from dshrig.replay.providers import provider_of
from dshrig.seams.jobs import JobHooks, JobOutcome

pytestmark = pytest.mark.real_host


@pytest.fixture(scope="module", params=["npm:0.1.0-rc.8", "pypi:0.2.1-rc.2"])
def provider(request):
    with closing(provider_of(request.param)) as provider:
        yield provider


@pytest.mark.parametrize(("is_streamed", "text"), [(False, "at the end"), (True, "as it comes €")])
def test_the_owner_reads_the_output_with_either_the_seam_or_the_tool(provider, is_streamed, text):
    with provider.scope() as scope:
        ctx, agent = scope.ctx, scope.agent()
        if "job_output" not in [tool["name"] for tool in ctx.tools.schemas()]:
            ctx.plugin(ctx.import_plugin("@deepseek-ai/dsh-tool-jobs"), {}).settled().result(10)
        jobs = ctx.jobs()

        def finished_job():
            done, chunks = Future(), iter(["as it comes €"])
            read_output = (lambda: next(chunks, "")) if is_streamed else None
            hooks = JobHooks(cancel=lambda _: None, done=done, read_output=read_output)
            job = jobs.start("sample", "label", lambda: hooks, owner=agent)
            # The end of a job that nobody waits for starts a turn.
            ended = jobs.wait(job, 10_000, agent)
            done.set_result(JobOutcome("completed", output="at the end"))
            assert ended.result(20).status == "completed"
            return job

        assert jobs.read(finished_job(), agent).text == text
        shown = ctx.tools.execute("job_output", {"job_id": finished_job()}, agent=agent).result(10)
        assert shown.text == f"{text}\n[status: completed]"
