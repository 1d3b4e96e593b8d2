"""`dshrig conform`."""

from typing import Annotated, NamedTuple

import typer

from dshrig.base.errors import InputError
from dshrig.cli import conform_wsl, options
from dshrig.cli.grouping import grouped


class _Entry(NamedTuple):
    workers: int = 1
    options: tuple[str, ...] = ("--command",)


# Each is a folder of dshrig_conformance, whose conftest.py knows the command of the reference.
_SUITES = {
    "supervisor": _Entry(workers=3, options=("--command", "--reclaim-command")),
    "guard": _Entry(),
    "paths": _Entry(),
    "kernel": _Entry(),
    "wsl": _Entry(options=("PLUGIN", "--host", "--no-sandbox")),
}
_NAMES = ", ".join(_SUITES)


@grouped
def conform(
    suite: Annotated[str, typer.Argument(metavar="SUITE", help=f"One of: {_NAMES}.", show_default=False)],
    plugin: conform_wsl.Plugin = None,
    host: conform_wsl.Host = None,
    no_sandbox: options.NoSandbox = False,
    command: Annotated[
        str | None,
        typer.Option(
            metavar="TEMPLATE",
            help="What to check, in place of the reference. No shell runs it. A supervisor's may use "
            "{grace_ms} and {state_dir}, and gets the child's arguments appended. An adapter's, for the "
            "kernel suite, may use {plugin}, {config}, {hints} and {project}.",
        ),
    ] = None,
    reclaim_command: Annotated[
        str | None,
        typer.Option(metavar="TEMPLATE", help="What ends the supervisor's orphans, given {state_dir}."),
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Fail on the second tier too: what dshrig adds to the design.")
    ] = False,
    *,
    asked: options.SuiteOptions,
) -> None:
    """Check any implementation against a suite of requirements."""
    from dshrig.cli.suites import check_suite, list_suite
    from dshrig.replay.suite import SUITES, Suite

    name = suite.lower()
    if name not in _SUITES:
        raise InputError(f"There is no suite {suite!r}. Name one of: {_NAMES}.")
    if asked.list_only:
        raise typer.Exit(list_suite(SUITES / name, asked))
    templates = {"--command": command, "--reclaim-command": reclaim_command}
    templates |= {"PLUGIN": plugin, "--host": host, "--no-sandbox": "" if no_sandbox else None}
    given = {option: template for option, template in templates.items() if template is not None}
    if unused := given.keys() - _SUITES[name].options:
        raise InputError(f"The {name} suite has no use for {unused.pop()}. Leave it out.")
    if name == "wsl":
        with conform_wsl.suite_for(plugin, host, no_sandbox) as prepare:
            raise typer.Exit(check_suite(prepare, asked))
    chosen = Suite(
        folder=SUITES / name,
        subject=command or "the reference",
        workers=_SUITES[name].workers,
        options=tuple(f"{option}={template}" for option, template in given.items()),
        command=(
            "dshrig",
            "conform",
            name,
            *(word for pair in given.items() for word in pair),
            *["--strict"] * strict,
        ),
        strict=strict,
    )
    raise typer.Exit(check_suite(lambda _: chosen, asked))
