"""`wsl` with `runInBackground`."""

import pytest

from dshrig.seams.basics import AbortSignal
from dshrig_conformance.host.subprocess_stage import eventually, is_running

# Its jobs are owned by session ids, and give their last output as `result`.
MORE_HOSTS = [pytest.param("0.2.1-rc.2", marks=pytest.mark.real_host)]


def later_jobs(wsl):
    """The service itself, where the seam's `read` does not fit it."""
    service = wsl.scope.ctx.get("jobs")
    return service if getattr(service, "readAt", None) else None


def ended(wsl, job_id, caller=None):
    jobs = wsl.scope.ctx.jobs()
    snapshot = jobs.wait(job_id, 30_000, caller).result(60)
    later = later_jobs(wsl)
    text = later.read(job_id, caller).get("result", "") if later else jobs.read(job_id, caller).text
    return snapshot.status, snapshot.detail, text


@pytest.fixture
def mount(wsl_provider, mount_in):
    with wsl_provider.bare_scope() as scope:
        scope.ctx.jobs().attach_controller("test")
        yield lambda **options: mount_in(scope, **options)


@pytest.mark.parametrize(
    ("arguments", "outcome"),
    [
        ({"command": "cat; exit 3", "stdin": "in"}, ("completed", "exit code 3", "in\n[exit code: 3]")),
        (
            {"command": "sleep 60", "timeoutMs": 100},
            ("killed", "timed out", "(no output)\n[timed out after 100ms; the command was killed]"),
        ),
        (
            {"command": "kill -KILL $PPID"},
            ("killed", "signal SIGKILL", "(no output)\n[killed by signal: SIGKILL]"),
        ),
        (
            {"command": "true", "distro": "Arch"},
            (
                "failed",
                'wsl: distribution "Arch" is not registered. Call wsl-env to list those that are.',
                "",
            ),
        ),
    ],
)
def test_outcomes(wsl, arguments, outcome):
    started = wsl.run(**arguments, runInBackground=True)
    job = started.value["jobId"]
    assert (
        started.text
        == f"[started in the background as job {job}; read it with job_output, stop it with job_kill]"
    )
    assert ended(wsl, job) == outcome


def test_a_job_outlives_its_call_and_the_default_deadline(mount):
    wsl, signal = mount(TIMEOUT_MS="100"), AbortSignal()
    command = "until [ -e go ]; do sleep 0.02; done; echo done"
    arguments = {"command": command, "description": "a test", "runInBackground": True}
    job = wsl.call("wsl", arguments, signal=signal).value["jobId"]
    signal.abort()
    assert wsl.run("sleep 60").value["timedOut"]
    (wsl.fake.home / "go").touch()
    assert ended(wsl, job) == ("completed", "exit code 0", "done\n")


@pytest.mark.parametrize(("reason", "detail"), [(None, "cancelled"), ("enough", "cancelled: enough")])
def test_a_kill_ends_the_linux_side(wsl, reason, detail):
    pid = wsl.fake.home / "pid"
    job = wsl.run("echo begun; sleep 60 & echo $! >part; mv part pid; wait", runInBackground=True).value[
        "jobId"
    ]
    eventually(pid.exists, "the job runs")
    wsl.scope.ctx.jobs().kill(job, reason=reason)
    status, said, text = ended(wsl, job)
    # Later hosts add the reason themselves.
    assert (status, said.removesuffix("; enough"), text) == ("killed", detail, "begun\n")
    assert not is_running(int(pid.read_text(encoding="utf-8")))


def test_label_and_owner(mount_in, wsl_scope):
    wsl, agent, jobs = mount_in(wsl_scope), wsl_scope.agent(), wsl_scope.ctx.jobs()
    jobs.attach_controller("test")
    job = wsl.run(f"\n  : {'x' * 200}\necho mine", agent, runInBackground=True).value["jobId"]
    owner, stranger = (one.id if later_jobs(wsl) else one for one in (agent, wsl_scope.agent()))
    snapshot = jobs.wait(job, 30_000, owner).result(60)
    assert (snapshot.kind, snapshot.label) == ("wsl", f": {'x' * 117}…")
    with pytest.raises(Exception, match="another session"):
        jobs.read(job, stranger)
    assert ended(wsl, job, owner) == ("completed", "exit code 0", "mine\n")


@pytest.mark.parametrize("has_service", [True, False])
def test_without_jobs_nothing_runs(wsl_provider, mount_in, monkeypatch, has_service):
    with wsl_provider.bare_scope() as scope:
        wsl = mount_in(scope)
        if not has_service:
            monkeypatch.setattr(type(scope.ctx), "jobs", lambda _: None)
        message = wsl.run("true", runInBackground=True).error_message
        assert "tool-jobs" in message
        assert "timeoutMs" in message
        assert wsl.fake.launches() == []
