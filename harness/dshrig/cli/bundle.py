"""`dshrig bundle`."""

from pathlib import Path
from typing import Annotated

import typer

from dshrig.bundle.plugins import BUNDLES
from dshrig.reports.inert import one_line


def bundle(
    name: Annotated[str, typer.Argument(metavar="NAME", help=f"One of: {', '.join(BUNDLES)}.")],
    out: Annotated[Path, typer.Option("--out", metavar="DIR", help="The folder to write.")],
) -> None:
    """Write the WSL tools or the Wolfram integration as a bundle for `dsh plugin add`."""
    from dshrig.base.quoting import typed
    from dshrig.bundle.write import write_bundle
    from dshrig.plugins.sources import user_path

    folder = user_path(str(out)).absolute()
    write_bundle(name.lower(), folder)
    command = typed(["dsh", "plugin", "--profile", "web", "add", f"file:{folder}"])
    typer.echo(one_line(f"Wrote {folder}. Install it with: {command}"))
