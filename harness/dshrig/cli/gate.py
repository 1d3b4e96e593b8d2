"""`dshrig gate`."""

from typing import Annotated

import typer

from dshrig.cli import options
from dshrig.gate.request import DEFAULT_TIMEOUT_SECONDS, Request


def gate(
    plugins: options.Plugins = None,
    profile: options.Profile = None,
    baseline: Annotated[str, typer.Option("--from", metavar="HOST", help="The DSH you run.")] = "installed",
    target: Annotated[str, typer.Option("--to", metavar="HOST", help="The DSH to move to.")] = "latest",
    json_file: options.JsonFile = None,
    junit_file: options.JunitFile = None,
    timeout: options.Timeout = DEFAULT_TIMEOUT_SECONDS,
    allow_scripts: options.AllowScripts = None,
    no_browser: options.NoBrowser = False,
) -> None:
    """Show what breaks when plugins move from one DSH to another."""
    from dshrig.cli.judge import judge

    request = Request(
        plugins=tuple(plugins or ()),
        profile=profile,
        baseline=baseline,
        target=target,
        allow_scripts=tuple(allow_scripts or ()),
        browser=not no_browser,
        timeout=timeout,
    )
    raise typer.Exit(judge(request, json_file, junit_file))
