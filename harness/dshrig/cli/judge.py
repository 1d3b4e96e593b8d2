"""Run a request and deliver its report: what `gate` and `check` share."""

from pathlib import Path

from dshrig.cli.display import progress_display
from dshrig.cli.outputs import Outputs
from dshrig.config.model import Config
from dshrig.errors import InputError
from dshrig.gate.configured_request import find_config, with_config
from dshrig.gate.request import Request

# Far longer waits overflow the system's timers.
_MAX_TIMEOUT_SECONDS = 86_400


def prepare(config_file: Path | None, outputs: Outputs) -> Config | None:
    """Claim the report files, and read the settings."""
    outputs.claim([config_file])
    return find_config(config_file)


def first_given(option: str | None, setting: str | None, default: str) -> str:
    """An empty option, as from an unset variable, is still given, and is refused later."""
    return option if option is not None else setting or default


def judge(request: Request, config: Config | None, outputs: Outputs) -> int:
    """Return the exit code."""
    request = with_config(request, config) if config else request
    validate(request)

    from dshrig.gate.run import run_gate

    with progress_display() as progress:
        report = run_gate(request, progress)
    outputs.deliver(report)
    return report.exit_code


def validate(request: Request) -> None:
    if not request.plugins and request.profile is None:
        raise InputError(
            "There is nothing to judge. Name a plugin (a folder, a tarball, an npm spec or sample:NAME) "
            "or a profile (--profile web), here or in dshrig.toml."
        )
    if not 0 < request.timeout <= _MAX_TIMEOUT_SECONDS:
        raise InputError(
            f"--timeout cannot be {request.timeout:g}. Give seconds above 0 and up to {_MAX_TIMEOUT_SECONDS}."
        )
