"""`dshrig port`: from a DSH plugin to an installable MCP server."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dshrig.cli.options import HOST_FORMS, Plugin
from dshrig.reports.inert import one_line

if TYPE_CHECKING:
    from dshrig.portability.port.smoke import Offer

app = typer.Typer(help="Turn a plugin into an MCP server that installs without Node.", no_args_is_help=True)

Port = Annotated[Path, typer.Argument(metavar="DIR", help="The folder that `port init` wrote.")]
Out = Annotated[Path, typer.Option("--out", metavar="DIR", help="Where to write, outside the plugin.")]
NoSandbox = Annotated[
    bool, typer.Option("--no-sandbox", help="Run the plugin unconfined, as on Windows and macOS it must.")
]


@app.command()
def inspect(plugin: Plugin) -> None:
    """Show a plugin's class and its seams, without running it."""
    from dshrig.portability.port.seams import inspect_plugin
    from dshrig.portability.scan.terminal import scan_lines

    _show(scan_lines(inspect_plugin(plugin)))


@app.command(epilog=HOST_FORMS)
def init(
    plugin: Plugin,
    out: Out,
    host: Annotated[
        str | None, typer.Option("--host", metavar="HOST", help="The DSH to pin. Default: latest.")
    ] = None,
    plugin_config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The config to start with, as a JSON object.")
    ] = None,
    env: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A variable that the plugin reads. Repeatable.")
    ] = None,
    no_sandbox: NoSandbox = False,
) -> None:
    """Write a wrapper, settings, a client config, a seam report and a to-do list. Keeps what exists."""
    from dshrig.cli.display import progress_display
    from dshrig.portability.port.scaffold import init_port
    from dshrig.portability.port.smoke import PortFailed
    from dshrig.portability.settings import read_settings

    settings = read_settings(plugin_config, None, [], env or [])
    with _failure_in_full():
        with progress_display() as progress:
            made = init_port(plugin, host, out, settings, progress, sandbox=not no_sandbox)
        _show(
            [*(f"Wrote {out / name}" for name in made.written), *(f"Kept {out / name}" for name in made.kept)]
        )
        if isinstance(made.outcome, PortFailed):
            raise made.outcome
    _show(_offer_lines(made.outcome))


@app.command("test")
def try_out(port: Port, no_sandbox: NoSandbox = False) -> None:
    """Start the wrapper, and list its tools and prompts. Exit 1 if there are none."""
    from dshrig.cli.display import progress_display
    from dshrig.portability.port.smoke import server_options, smoke
    from dshrig.portability.port.wrapper import WRAPPER_FILE, port_standalone

    options = server_options(sandbox=not no_sandbox)
    with _failure_in_full(), progress_display() as progress:
        # A download neither counts against the server's time nor passes for its failure.
        _, served = port_standalone(port, progress)
        offer = smoke([str(port.resolve() / WRAPPER_FILE), *options])
    _show(_offer_lines(offer))
    hinted, tools = set(served.settings.hints), set(offer.tools)
    _show(f"{tool} has no hint, so it counts as destructive." for tool in sorted(tools - hinted))
    _show(f"{tool} has a hint, but is no tool of the server." for tool in sorted(hinted - tools))


@app.command()
def package(
    port: Port,
    out: Out,
    allow_partial: Annotated[
        bool, typer.Option("--allow-partial", help="Package it despite unsupported or unproven seams.")
    ] = False,
    minisign_key: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Sign the wheel with this secret key.")
    ] = None,
    publisher: Annotated[str | None, typer.Option(metavar="ID", help="Who says that they signed it.")] = None,
    publisher_key: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The publisher's minisign public key.")
    ] = None,
    no_sandbox: NoSandbox = False,
) -> None:
    """Build a reproducible wheel, and smoke-test it."""
    from dshrig.cli.display import progress_display
    from dshrig.plugins.sources import locate
    from dshrig.portability.port.package import build_package, deliver
    from dshrig.portability.port.plan import read_plan, refuse_inside_plugin
    from dshrig.portability.port.seams import described
    from dshrig.portability.port.signing import read_signer
    from dshrig.storage.scratch import scratch

    refuse_inside_plugin(out, locate(read_plan(port).plugin))
    signer = read_signer(minisign_key, publisher, publisher_key)
    with _failure_in_full(), scratch("package") as temp:
        with progress_display() as progress:
            built = build_package(
                port, temp, signer, progress, allow_partial=allow_partial, sandbox=not no_sandbox
            )
        # After the spinner, which would paint over the question for the key's password.
        files = deliver(built.wheel, out, signer)
    _show(f"Packaged despite {described(seam)}" for seam in built.lost)
    _show(f"There is no licence text for {title}." for title in built.without_licence)
    _show([*_offer_lines(built.offer), *(f"Wrote {file}" for file in files)])


@contextmanager
def _failure_in_full() -> Iterator[None]:
    from dshrig.portability.port.smoke import PortFailed

    try:
        yield
    except PortFailed as failure:
        typer.echo(one_line(f"dshrig: {failure}"), err=True)
        for detail in failure.details:
            typer.echo(f"  {one_line(detail)}", err=True)
        raise typer.Exit(failure.exit_code) from failure


def _offer_lines(offer: "Offer") -> Iterator[str]:
    yield from (f"The server said: {note}" for note in offer.notes)
    yield f"Tools: {', '.join(offer.tools) or 'none'}"
    yield f"Prompts: {', '.join(offer.prompts) or 'none'}"


def _show(lines: Iterable[str]) -> None:
    from dshrig.cli.display import show_lines

    show_lines(lines)
