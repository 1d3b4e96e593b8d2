"""Run a request and deliver its report: what `gate` and `check` share."""

from pathlib import Path

from dshrig.cli.display import OutputConsole, progress_display
from dshrig.errors import InputError
from dshrig.gate.request import Request
from dshrig.reports.files import claim_paths
from dshrig.reports.json_file import write_json
from dshrig.reports.junit import write_junit
from dshrig.reports.terminal import show_report

# Far longer waits overflow the system's timers.
MAX_TIMEOUT_SECONDS = 86_400


def judge(request: Request, json_file: Path | None, junit_file: Path | None) -> int:
    """Return the exit code."""
    # First, so that no later refusal leaves an earlier run's report in place.
    claim_paths([path for path in (json_file, junit_file) if path])
    _validate(request)

    from dshrig.gate.run import run_gate

    with progress_display() as progress:
        report = run_gate(request, progress)
    # A fault in one form of the report must not cost the user the other.
    try:
        if json_file:
            write_json(report, json_file)
        if junit_file:
            write_junit(report, junit_file)
    finally:
        show_report(report, OutputConsole())
    return report.exit_code


def _validate(request: Request) -> None:
    if not request.plugins and request.profile is None:
        raise InputError(
            "There is nothing to judge. Name a plugin (a folder, a tarball, an npm spec or sample:NAME) "
            "or a profile (--profile web)."
        )
    if not 0 < request.timeout <= MAX_TIMEOUT_SECONDS:
        raise InputError(
            f"--timeout cannot be {request.timeout:g}. Give seconds above 0 and up to {MAX_TIMEOUT_SECONDS}."
        )
