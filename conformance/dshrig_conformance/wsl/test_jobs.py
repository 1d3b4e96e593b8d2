"""`wsl` with `runInBackground`."""

from dshrig_conformance.requirement import requirement
from dshrig_conformance.wsl.stage import SOURCE, Stage


@requirement("job.outlives-call", source=SOURCE)
def test_outlives_call(wsl: Stage) -> None:
    """The call returns at once with an id that starts `wsl-`, and `job_output` reads the job later."""
    job = wsl.start_job("until [ -e released ]; do sleep 0.02; done; echo went-$((1+1))")
    (wsl.fake.home / "released").touch()
    assert job.partition("-")[0] == "wsl"
    assert "went-2" in wsl.job_output(job)


@requirement("job.exit", source=SOURCE)
def test_exit(wsl: Stage) -> None:
    """A job that exits non-zero is `completed`, with the code in its detail and the usual marker."""
    text = wsl.job_output(wsl.start_job("exit 3"))
    assert "[exit code: 3]" in text
    status = text.rpartition("[status: ")[2]
    assert "completed" in status
    assert "3" in status


@requirement("job.kill", source=SOURCE)
def test_kill(wsl: Stage) -> None:
    """`job_kill` ends the Linux side, and the job is `killed`."""
    with wsl.sleeper() as sleeper:
        job = wsl.start_job(sleeper.command)
        sleeper.await_start()
        wsl.call("job_kill", job_id=job)
        sleeper.await_end()
    assert "[status: killed" in wsl.job_output(job)


@requirement("job.timeout", source=SOURCE)
def test_timeout(wsl: Stage) -> None:
    """A `timeoutMs` that the call gives applies to a job."""
    assert "[timed out after 300ms" in wsl.job_output(wsl.start_job("sleep 120", timeoutMs=300))


@requirement("job.needs-job-tools", source=SOURCE)
def test_needs_job_tools(wsl: Stage) -> None:
    """Without the host's job tools it is an error, and the command does not run in the foreground."""
    wsl.refusal("touch ran-anyway", runInBackground=True)
    assert not wsl.was_launched("ran-anyway"), "the command was launched"
