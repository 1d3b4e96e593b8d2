"""`dshrig hosts`: list, fetch and prune DSH builds."""

from typing import Annotated

import typer

app = typer.Typer(help="List, fetch and prune the cached DSH builds.")


@app.callback(invoke_without_command=True)
def list_hosts(
    context: typer.Context,
    available: Annotated[
        bool, typer.Option("--available", help="Also list what PyPI and npm offer.")
    ] = False,
) -> None:
    if context.invoked_subcommand is None:
        _show_cached()
        if available:
            _show_available()


@app.command()
def fetch(
    hosts: Annotated[
        list[str], typer.Argument(metavar="HOST...", help="A version, a tag such as latest, npm:V or pypi:V.")
    ],
) -> None:
    """Download hosts now, for use offline."""
    from dshrig.cli.display import progress_display
    from dshrig.hosts.obtain import obtain

    for spec in hosts:
        with progress_display() as progress:
            host = obtain(spec, progress)
        typer.echo(f"DSH {host.version} ({host.source}) is ready in {host.root}")
        if not host.runs_profiles:
            typer.echo("  It has no profiles, so plugins cannot be gated on it.")
        for repair in host.repairs:
            typer.echo(f"  {repair}")


@app.command()
def prune(
    hosts: Annotated[
        list[str] | None, typer.Argument(metavar="[HOST]...", help="By default every host, and pnpm's store.")
    ] = None,
) -> None:
    """Remove cached hosts, except those in use."""
    from dshrig.hosts import inventory

    pruned = inventory.prune(hosts or [])
    for name in pruned.removed:
        typer.echo(f"Removed {name}")
    for name in pruned.in_use:
        typer.echo(f"Kept {name}: a run is using it. Prune again when that has ended.")
    typer.echo(f"Freed {_megabytes(pruned.freed_bytes)}.")


def _show_cached() -> None:
    from dshrig.hosts.inventory import cached_hosts, size_on_disk
    from dshrig.storage.cache import cache_dir

    hosts = cached_hosts()
    if not hosts:
        typer.echo(f"No hosts are cached in {cache_dir()}. Get one with `dshrig hosts fetch latest`.")
        return
    typer.echo(f"Cached in {cache_dir()}")
    width = max(len(host.name) for host in hosts)
    for host in hosts:
        notes = [host.version] if host.source == "installation" and host.version else []
        notes += [] if host.is_intact else ["will be rebuilt when next used"]
        size = _megabytes(size_on_disk(host.folder))
        typer.echo(f"  {host.name:<{width}}  {size:>7}  {', '.join(notes)}".rstrip())


def _show_available() -> None:
    from dshrig.base.errors import Unavailable
    from dshrig.cli.display import progress_display
    from dshrig.hosts.releases import Catalogue

    with progress_display() as progress:
        catalogue = Catalogue(progress)
        releases = catalogue.releases()
    typer.echo("\nOn offer")
    width = max(len(release.version) for release in releases)
    for release in releases:
        tags = ", ".join(sorted(tag for tag, version in catalogue.tags.items() if version == release.version))
        typer.echo(f"  {release.version:<{width}}  {', '.join(release.sources)}{tags and f'  ({tags})'}")
    for failure in catalogue.failures.values():
        typer.echo(f"This list may be out of date. {failure}", err=True)
    if catalogue.failures:
        raise typer.Exit(Unavailable.exit_code)


def _megabytes(size: int) -> str:
    return f"{size / 1e6:.0f} MB"
