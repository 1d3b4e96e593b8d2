"""`dshrig wolfram`: find a kernel, and print the patch that runs it in DSH."""

from typing import Annotated

import typer

from dshrig.reports.inert import exact_line, one_line

app = typer.Typer(help="Run a Wolfram kernel as an MCP server of DSH.", no_args_is_help=True)

Command = Annotated[str | None, typer.Option(metavar="FILE", help="The kernel's executable.")]
Directory = Annotated[str | None, typer.Option(metavar="DIR", help="The kernel's $InstallationDirectory.")]


@app.command()
def find(command: Command = None, installation_directory: Directory = None) -> None:
    """Print the kernel's path. How it was found goes to stderr."""
    from dshrig.reference.wolfram.discovery import find_kernel
    from dshrig.reference.wolfram.machine import Machine

    kernel = find_kernel(Machine(), command, installation_directory)
    typer.echo(exact_line(str(kernel.path)))
    typer.echo(f"Source: {kernel.source}", err=True)


@app.command()
def patch(
    command: Command = None,
    installation_directory: Directory = None,
    server_name: Annotated[
        str | None, typer.Option(metavar="NAME", help="The tools' namespace in DSH. Default: wolfram.")
    ] = None,
    wolfram_server: Annotated[
        str | None, typer.Option(metavar="NAME", help="The AgentTools server. Default: WolframLanguage.")
    ] = None,
    allow: Annotated[list[str] | None, typer.Option(metavar="TOOL", help="Do not ask for this tool.")] = None,
    ask: Annotated[list[str] | None, typer.Option(metavar="TOOL", help="Ask for this tool.")] = None,
    deny: Annotated[list[str] | None, typer.Option(metavar="TOOL", help="Never run this tool.")] = None,
    grace_ms: Annotated[
        int | None, typer.Option(metavar="N", help="Time for the kernel to leave by itself. Default: 1000.")
    ] = None,
    state_dir: Annotated[str | None, typer.Option(metavar="DIR", help="Where orphan records go.")] = None,
    windows_supervisor: Annotated[
        str | None, typer.Option(metavar="FILE", help="In WSL: dshrig-supervise.exe on the Windows side.")
    ] = None,
) -> None:
    """Print the patch for a profile's cordis.patch.yml: the kernel, its supervisor and the policy."""
    from dshrig.reference.wolfram.launch import plan_launch
    from dshrig.reference.wolfram.machine import Machine
    from dshrig.reference.wolfram.patch import patch_text
    from dshrig.reference.wolfram.settings import read_settings

    given = {
        "command": command,
        "installationDirectory": installation_directory,
        "serverName": server_name,
        "wolframServer": wolfram_server,
        "allow": allow,
        "ask": ask,
        "deny": deny,
        "graceMs": grace_ms,
        "stateDir": state_dir,
        "windowsSupervisor": windows_supervisor,
    }
    settings = read_settings({key: value for key, value in given.items() if value is not None})
    launch = plan_launch(settings, Machine())
    typer.echo(patch_text(launch), nl=False)
    typer.echo(one_line(f"Kernel: {launch.kernel.path} (source: {launch.kernel.source})"), err=True)
    for warning in launch.warnings:
        typer.echo(one_line(f"Warning: {warning}"), err=True)
