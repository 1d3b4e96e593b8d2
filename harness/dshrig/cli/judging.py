"""From the options that say how plugins are judged, and `dshrig.toml`, to a request and its verdicts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from dshrig.base.errors import InputError
from dshrig.cli import options
from dshrig.cli.outputs import Outputs
from dshrig.gate.request import DEFAULT_TIMEOUT_SECONDS, Request

# Far longer waits overflow the system's timers.
_MAX_TIMEOUT_SECONDS = 86_400


@dataclass(frozen=True)
class Judging:
    config_file: Annotated[
        Path | None, typer.Option("--config", metavar="FILE", help="Read this in place of ./dshrig.toml.")
    ] = None
    timeout: Annotated[
        float, typer.Option("--timeout", metavar="SECONDS", help="How long a boot may stand still.")
    ] = DEFAULT_TIMEOUT_SECONDS
    build: options.Build = False
    allow_scripts: options.AllowScripts = None
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Leave the browser halves unchecked.")] = (
        False
    )
    no_sandbox: options.NoSandbox = False
    rerun: Annotated[bool, typer.Option("--rerun", help="Boot again what earlier runs have shown.")] = False

    def request(self, plugins: Sequence[str] | None, profile: str | None, outputs: Outputs) -> Request:
        """A request that still lacks its hosts. The report files are claimed, even where it is refused."""
        from dshrig.gate.configured_request import find_config, with_config

        request = Request(
            plugins=tuple(plugins or ()),
            profile=profile,
            baseline=None,
            target="",
            build=self.build,
            allow_scripts=tuple(self.allow_scripts or ()),
            browser=not self.no_browser,
            sandbox=not self.no_sandbox,
            rerun=self.rerun,
            timeout=self.timeout,
        )
        try:
            if config := find_config(self.config_file):
                request = with_config(request, config)
        finally:
            outputs.claim([self.config_file, *request.plugins])
        if not 0 < self.timeout <= _MAX_TIMEOUT_SECONDS:
            remedy = f"Give seconds above 0 and up to {_MAX_TIMEOUT_SECONDS}."
            raise InputError(f"--timeout cannot be {self.timeout:g}. {remedy}")
        if request.plugins or request.profile is not None:
            warn_of_sandbox(request.sandbox)
        return request


def warn_of_sandbox(sandbox: bool) -> None:
    from dshrig.trial.confinement import warning

    if line := warning(sandbox):
        typer.echo(f"dshrig: {line}", err=True)


def first_given(option: str | None, setting: str | None, default: str) -> str:
    """An empty option, as from an unset variable, is still given, and is refused later."""
    return option if option is not None else setting or default


def between(request: Request, baseline: str | None, target: str | None) -> Request:
    config = request.config
    return replace(
        request,
        baseline=first_given(baseline, config.baseline if config else None, "installed"),
        target=first_given(target, config.target if config else None, "latest"),
    )


def judge(request: Request, outputs: Outputs, *, plan: bool = False) -> NoReturn:
    if not (plan or request.plugins) and request.profile is None:
        raise InputError(
            "There is nothing to judge. Name a plugin (a folder, a tarball, an npm spec or sample:NAME) "
            "or a profile (--profile web), here or in dshrig.toml."
        )

    from dshrig.cli.display import progress_display
    from dshrig.cli.verdicts import conclude

    if plan:
        from dshrig.upgrade.run import run_plan as run
    else:
        from dshrig.gate.run import run_gate as run

    with progress_display() as progress:
        report = run(request, progress)
    conclude(report, outputs)
