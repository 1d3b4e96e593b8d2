"""A launch as one of the host's jobs, which the model reads with `job_output` and stops with `job_kill`."""

from msgspec.structs import replace

from dshrig.base.errors import DshrigError, Unavailable
from dshrig.reference.wsl.result import Result, render
from dshrig.reference.wsl.runner import Launch, Runner
from dshrig.seams.basics import AbortSignal, SeamError, in_background
from dshrig.seams.context import Context
from dshrig.seams.jobs import JobHooks, JobOutcome
from dshrig.seams.subprocess import ProcessHandle

_LONGEST_LABEL = 120
_REMEDY = "Load the `tool-jobs` plugin, or run the command in the foreground with a larger `timeoutMs`."


def start_job(ctx: Context, runner: Runner, launch: Launch, command: str, agent: object | None) -> str:
    if (jobs := ctx.jobs()) is None:
        raise Unavailable(f"runInBackground needs the jobs service, which this preset lacks. {_REMEDY}")
    # Not the call's signal: the job outlives the call.
    stop = AbortSignal()

    def settle(process: ProcessHandle) -> JobOutcome:
        try:
            result = runner.finish(launch, process, stop)
        except DshrigError as error:
            # Some hosts report a cancellation before the start as a failure to start.
            return (
                JobOutcome("killed", stop.reason) if stop.aborted else JobOutcome("failed", f"wsl: {error}")
            )
        return _outcome(result, stop)

    # The spawn is in here, so a job that the host refuses leaves no process.
    def run() -> JobHooks:
        process = runner.start(launch, stop)
        return JobHooks(
            cancel=lambda reason: stop.abort(f"cancelled: {reason}" if reason else "cancelled"),
            done=in_background(lambda: settle(process)),
        )

    try:
        return jobs.start("wsl", _label(command), run, owner=agent)
    except SeamError as error:
        raise Unavailable(f"could not start a background job ({error}). {_REMEDY}") from None


def _label(command: str) -> str:
    line = command.strip().splitlines()[0].strip()
    return line if len(line) <= _LONGEST_LABEL else f"{line[: _LONGEST_LABEL - 1]}…"


def _outcome(result: Result, stop: AbortSignal) -> JobOutcome:
    text = render(replace(result, exit_code=None, signal=None) if stop.aborted else result)
    if stop.aborted:
        return JobOutcome("killed", stop.reason, text)
    if result.timed_out:
        return JobOutcome("killed", "timed out", text)
    if result.signal:
        return JobOutcome("killed", f"signal {result.signal}", text)
    return JobOutcome("completed", f"exit code {result.exit_code}", text)
