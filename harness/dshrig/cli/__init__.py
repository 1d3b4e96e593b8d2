"""The `dshrig` command. A command's module imports what it runs only once it is called."""

import atexit
import gc
import io
import sys
from typing import Annotated, Any

import typer

from dshrig.cli import hosts, port, wolfram, wsl
from dshrig.cli.bisect import bisect
from dshrig.cli.bundle import bundle
from dshrig.cli.check import check
from dshrig.cli.conform import conform
from dshrig.cli.diff import diff
from dshrig.cli.failures import GuardedGroup, explain
from dshrig.cli.fix import fix
from dshrig.cli.gate import gate
from dshrig.cli.init import init
from dshrig.cli.matrix import matrix
from dshrig.cli.merge import merge
from dshrig.cli.options import HOST_FORMS
from dshrig.cli.reclaim import reclaim
from dshrig.cli.render import render
from dshrig.cli.replay import replay
from dshrig.cli.scan import scan
from dshrig.cli.serve import serve

_OBJECTS_PER_COLLECTION = 50_000

_AUDIENCES = {
    "For operators and plugin authors": ("gate", "check", "matrix", "bisect", "hosts", "render", "merge"),
    "For plugin authors": ("fix", "init", "diff", "replay"),
    "To run a plugin outside DSH": ("scan", "serve", "port"),
    "For the reference designs and their implementers": ("bundle", "wolfram", "wsl", "reclaim", "conform"),
}


class _Commands(GuardedGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for audience, names in _AUDIENCES.items():
            with formatter.section(audience):
                formatter.write_dl([(name, self.commands[name].get_short_help_str(200)) for name in names])


app = typer.Typer(
    cls=_Commands,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command(epilog=HOST_FORMS)(gate)
app.command(epilog=HOST_FORMS)(check)
app.command(epilog=HOST_FORMS)(fix)
app.command(epilog=HOST_FORMS)(matrix)
app.command()(merge)
app.command(epilog=HOST_FORMS)(init)
app.command(epilog=HOST_FORMS)(replay)
app.command(epilog=HOST_FORMS)(diff)
app.command(epilog=HOST_FORMS)(bisect)
app.command(epilog=HOST_FORMS)(serve)
app.command()(scan)
app.command()(render)
app.command()(conform)
app.command()(bundle)
app.command()(reclaim)
app.add_typer(hosts.app, name="hosts")
app.add_typer(port.app, name="port")
app.add_typer(wolfram.app, name="wolfram")
app.add_typer(wsl.app, name="wsl")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"dshrig {version('dshrig')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Find out what a DeepSeek Harness (DSH) upgrade breaks, by running your plugins on real hosts.

    Exit codes: 0 nothing got worse, 1 something failed, 2 bad usage or input, 3 could not be judged.
    """


def main() -> None:
    # Nearly all that a command allocates lives until it exits, so searching it for garbage only costs time.
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)
    # On Windows a pipe or file is written in the system's code page, which lacks most of Unicode.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="dshrig")
    except Exception as error:
        sys.exit(explain(error))
