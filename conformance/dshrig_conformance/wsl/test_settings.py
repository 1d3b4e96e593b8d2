"""The `DSH_WSL_*` variables. `stage.py` has the values that each host boots with."""

from dshrig_conformance.requirement import requirement
from dshrig_conformance.wsl.stage import SOURCE, WINDOW, Stage

# Over the configured default, which a busy machine could use up.
AMPLE = 40_000


@requirement("setting.distro", source=SOURCE)
def test_distro(configured: Stage) -> None:
    """`DSH_WSL_DISTRO` is the distribution, unless the call names one."""
    show = "echo $WSL_DISTRO_NAME"
    assert configured.output(show, timeoutMs=AMPLE) == "Debian"
    assert configured.output(show, timeoutMs=AMPLE, distro="Ubuntu") == "Ubuntu"


@requirement("setting.workdir", source=SOURCE)
def test_workdir(configured: Stage) -> None:
    """A path in `DSH_WSL_WORKDIR` is where a command starts."""
    assert configured.output("pwd", timeoutMs=AMPLE) == "/usr"


@requirement("setting.window", source=SOURCE)
def test_window(configured: Stage) -> None:
    """`DSH_WSL_MAX_OUTPUT_BYTES` is how much of a stream is kept."""
    assert len(configured.run("seq 1000", timeoutMs=AMPLE).value["stdout"]) == 2048


@requirement("setting.max-timeout", source=SOURCE)
def test_max_timeout(configured: Stage) -> None:
    """`DSH_WSL_MAX_TIMEOUT_MS` caps a call's `timeoutMs`."""
    assert configured.run("true", timeoutMs=60_000).value["timeoutMs"] == 50_000


@requirement("setting.timeout", source=SOURCE)
def test_timeout(configured: Stage) -> None:
    """`DSH_WSL_TIMEOUT_MS` ends a call that gives no `timeoutMs`, and no job."""
    job = configured.start_job("until [ -e ~/released ]; do sleep 0.02; done")
    text = configured.run("sleep 120").text
    (configured.fake.home / "released").touch()
    assert "[timed out after 1500ms" in text
    assert "[status: completed" in configured.job_output(job)


@requirement("setting.session-workdir", source=SOURCE)
def test_session_workdir(misconfigured: Stage) -> None:
    """With `DSH_WSL_WORKDIR=session`, a command starts in the session's folder."""
    assert misconfigured.output("pwd") == misconfigured.agent.session.header["cwd"]


@requirement("setting.unusable", source=SOURCE)
def test_unusable(misconfigured: Stage) -> None:
    """A setting that cannot be read, or is out of range, gives the default."""
    value = misconfigured.run("seq 30000").value
    assert (value["timeoutMs"], len(value["stdout"])) == (600_000, WINDOW)
