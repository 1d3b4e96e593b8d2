"""`dshrig check`."""

from typing import Annotated

import typer

from dshrig.cli import options
from dshrig.gate.request import DEFAULT_TIMEOUT_SECONDS, Request


def check(
    plugins: options.Plugins = None,
    profile: options.Profile = None,
    target: Annotated[
        str | None, typer.Option("--host", metavar="HOST", help="The DSH to run on. Default: installed.")
    ] = None,
    config_file: options.ConfigFile = None,
    json_file: options.JsonFile = None,
    junit_file: options.JunitFile = None,
    html_file: options.HtmlFile = None,
    markdown_file: options.MarkdownFile = None,
    annotations: options.Annotations = False,
    timeout: options.Timeout = DEFAULT_TIMEOUT_SECONDS,
    allow_scripts: options.AllowScripts = None,
    no_browser: options.NoBrowser = False,
) -> None:
    """Show whether plugins work on one DSH."""
    from dshrig.cli.judge import first_given, judge, prepare
    from dshrig.cli.outputs import Outputs

    outputs = Outputs(json_file, junit_file, html_file, markdown_file, annotations)
    config = prepare(config_file, outputs)
    request = Request(
        plugins=tuple(plugins or ()),
        profile=profile,
        baseline=None,
        target=first_given(target, config.host if config else None, "installed"),
        allow_scripts=tuple(allow_scripts or ()),
        browser=not no_browser,
        timeout=timeout,
    )
    raise typer.Exit(judge(request, config, outputs))
