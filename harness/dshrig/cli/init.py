"""`dshrig init`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from dshrig.base.errors import InputError, Unavailable
from dshrig.cli import options
from dshrig.cli.judging import warn_of_sandbox
from dshrig.reports.inert import one_line


def init(
    plugins: options.Plugins = None,
    host: Annotated[str, typer.Option("--host", metavar="HOST", help="The DSH you run.")] = "installed",
    config_file: Annotated[
        Path | None, typer.Option("--config", metavar="FILE", help="Write this in place of ./dshrig.toml.")
    ] = None,
    build: options.Build = False,
    allow_scripts: options.AllowScripts = None,
    no_sandbox: options.NoSandbox = False,
) -> None:
    """Write a first dshrig.toml for these plugins, or for the one in this folder."""
    from dshrig.cli.display import progress_display
    from dshrig.config.model import FILE_NAME
    from dshrig.gate.configured_request import file_in
    from dshrig.gate.first_config import first_config
    from dshrig.gate.request import Request
    from dshrig.gate.run import examine
    from dshrig.hosts.spec import names_no_folder

    path = config_file or file_in(Path()) or Path(FILE_NAME)
    if os.path.lexists(path):
        raise InputError(f"{path} exists, and is left as it is. Name another file with --config.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}. Create it, or name another file.")
    warn_of_sandbox(not no_sandbox)
    request = Request(
        plugins=tuple(plugins or ["."]),
        baseline=None,
        target=host,
        build=build,
        allow_scripts=tuple(allow_scripts or ()),
        sandbox=not no_sandbox,
        browser=False,
    )
    with progress_display() as progress:
        report, answer = examine(request, progress)
    if not answer or len(answer.results) < len(report.plugins):
        judged = {plugin.name for plugin in (answer.results if answer else ())}
        raise Unavailable(
            next(f"{one.name}: {one.reason}" for one in report.plugins if one.name not in judged)
        )
    standings = {plugin: sides[-1] for plugin, sides in answer.conclusion.standings.items()}
    written = host if names_no_folder(host) else _from(path, host)
    text = first_config([_plugin(path, one) for one in request.plugins], written, standings.values(), build)
    with path.open("x", encoding="utf-8") as file:
        file.write(text)
    for plugin in (plugin for plugin, seen in standings.items() if seen.faults or seen.doubts):
        typer.echo(one_line(f"{plugin.name} has faults on this host, so examples may be missing."))
    command = f"dshrig gate --config {path}" if config_file else "dshrig gate"
    typer.echo(one_line(f"Wrote {path}. Uncomment the scenarios that you want, then run: {command}"))


def _plugin(config: Path, argument: str) -> str:
    from dshrig.plugins.sources import is_glob, written_path
    from dshrig.tools.toolchain import without_credentials

    written = written_path(argument)
    return without_credentials(_from(config, written, is_path=is_glob(written)))


def _from(config: Path, argument: str, is_path: bool = False) -> str:
    """A path as the file must spell it. Anything else stays as it is."""
    path, folder = Path(argument).resolve(), config.parent.resolve()
    if not (is_path or os.path.exists(path)):  # noqa: PTH110
        return argument
    # No relative path leads to another drive.
    if path.anchor != folder.anchor:
        return path.as_posix()
    relative = Path(os.path.relpath(path, folder)).as_posix()
    return relative if relative.startswith(".") else f"./{relative}"
