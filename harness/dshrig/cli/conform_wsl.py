"""What `dshrig conform wsl` needs before its suite runs: a host, and the plugin, installed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dshrig.base.errors import InputError, Unavailable
from dshrig.base.progress import Progress

if TYPE_CHECKING:
    from dshrig.replay.suite import Suite

Plugin = Annotated[
    str | None,
    typer.Argument(
        metavar="[PLUGIN]",
        help="For wsl: the plugin to check, in place of the reference.",
        show_default=False,
    ),
]
Host = Annotated[
    str | None, typer.Option("--host", metavar="HOST", help="For wsl: the DSH to run it on. Default: latest.")
]


@contextmanager
def suite_for(
    plugin: str | None, host: str | None, no_sandbox: bool
) -> Iterator[Callable[[Progress], "Suite"]]:
    from dshrig.storage.scratch import scratch

    with scratch("conform") as folder:
        yield partial(_prepare, folder, plugin, host or "latest", not no_sandbox)


def _prepare(folder: Path, named: str | None, spec: str, sandbox: bool, progress: Progress) -> "Suite":
    import pickle

    from dshrig.bundle.write import write_bundle
    from dshrig.hosts.obtain import obtain
    from dshrig.plugins.install import install
    from dshrig.plugins.plugin import Unprepared
    from dshrig.plugins.sources import locate
    from dshrig.replay.suite import SUITES, Suite
    from dshrig.trial.confinement import tier

    if tier(sandbox) == "node":
        raise Unavailable(
            "This system cannot confine a plugin that starts processes. If you trust it, pass --no-sandbox."
        )
    if named is None:
        write_bundle("wsl", folder / "reference")
    source = locate(str(folder / "reference") if named is None else named)
    host = obtain(spec, progress)
    if not host.runs_profiles:
        raise InputError(f"This build of DSH {host.version} runs no profiles. Name another with --host.")
    (plugin,) = install([source], folder, (), progress, sandbox)
    if isinstance(plugin, Unprepared):
        raise Unavailable(f"{plugin.name}: {plugin.reason}")
    (folder / "plugin").write_bytes(pickle.dumps(plugin))
    command = ["dshrig", "conform", "wsl", *([] if named is None else [source.label]), "--host", spec]
    return Suite(
        folder=SUITES / "wsl",
        subject=f"{plugin.name} {plugin.version} on DSH {host.version}",
        host=host,
        workers=2,
        options=(f"--installed={folder / 'plugin'}", *([] if sandbox else ["--dsh-no-sandbox"])),
        command=(*command, *([] if sandbox else ["--no-sandbox"])),
    )
