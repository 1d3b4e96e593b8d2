"""`dshrig serve`: a DSH plugin as an MCP server."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from dshrig.cli.options import Plugin
from dshrig.reports.inert import one_line


def _say(step: str) -> None:
    typer.echo(one_line(step), err=True)


def serve(
    plugin: Plugin,
    host: Annotated[
        str, typer.Option("--host", metavar="HOST", help="The DSH whose packages the plugin runs on.")
    ] = "latest",
    plugin_config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The plugin's config, as a JSON object.")
    ] = None,
    hints: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A JSON object that gives tools their KIND.")
    ] = None,
    hint: Annotated[
        list[str] | None,
        typer.Option(metavar="TOOL=KIND", help="read-only, network, write or destructive. Repeatable."),
    ] = None,
    env: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Pass this variable to the plugin. Repeatable.")
    ] = None,
    project: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The folder that ctx.fs and ctx.shell work in.")
    ] = None,
    sandbox: Annotated[
        bool, typer.Option("--sandbox", help="No network, a throwaway home, and writes only to the project.")
    ] = False,
) -> None:
    """Serve an unmodified plugin to an MCP client, on stdin and stdout."""
    from dshrig.portability.pins import pinned
    from dshrig.portability.settings import read_settings
    from dshrig.portability.standalone import cached_standalone
    from dshrig.reference.adapter import run
    from dshrig.storage.scratch import scratch

    settings = read_settings(plugin_config, hints, hint or [], env or [])
    # A person can wait for a download, and a client cannot.
    plugin, host = pinned(plugin, host, _say, ask_again=sys.stdin.isatty())
    folder, served = cached_standalone(plugin, host, settings, _say)
    with scratch("serve") as temp:
        run.serve(folder, served, temp, project=project, sandbox=sandbox)
