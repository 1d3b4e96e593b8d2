"""Run a request and deliver its report: what `gate` and `check` share."""

from pathlib import Path

from dshrig.cli.delivery import deliver
from dshrig.cli.display import progress_display
from dshrig.config.model import Config
from dshrig.config.request import find_config, with_config
from dshrig.errors import InputError
from dshrig.gate.request import Request
from dshrig.reports.files import claim_paths
from dshrig.reports.junit import write_junit
from dshrig.reports.terminal import show_report

# Far longer waits overflow the system's timers.
MAX_TIMEOUT_SECONDS = 86_400


def prepare(config_file: Path | None, reports: list[Path | None]) -> Config | None:
    """Claim the report files, and read the settings."""
    paths = [path for path in reports if path]
    settings = [path for path in paths if path.suffix.lower() == ".toml" or path == config_file]
    # First, so that no later refusal leaves an earlier run's report in place.
    claim_paths([path for path in paths if path not in settings])
    if settings:
        raise InputError(f"{settings[0]} is named like a settings file. Give the report a name of its own.")
    return find_config(config_file)


def first_given(option: str | None, setting: str | None, default: str) -> str:
    """An empty option, as from an unset variable, is still given, and is refused later."""
    return option if option is not None else setting or default


def judge(request: Request, config: Config | None, json_file: Path | None, junit_file: Path | None) -> int:
    """Return the exit code."""
    request = with_config(request, config) if config else request
    _validate(request)

    from dshrig.gate.run import run_gate

    with progress_display() as progress:
        report = run_gate(request, progress)
    deliver(report, json_file, junit_file, write_junit, show_report)
    return report.exit_code


def _validate(request: Request) -> None:
    if not request.plugins and request.profile is None:
        raise InputError(
            "There is nothing to judge. Name a plugin (a folder, a tarball, an npm spec or sample:NAME) "
            "or a profile (--profile web), here or in dshrig.toml."
        )
    if not 0 < request.timeout <= MAX_TIMEOUT_SECONDS:
        raise InputError(
            f"--timeout cannot be {request.timeout:g}. Give seconds above 0 and up to {MAX_TIMEOUT_SECONDS}."
        )
