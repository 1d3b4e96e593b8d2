"""`dshrig matrix`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from dshrig.base.errors import InputError
from dshrig.cli import options
from dshrig.cli.catalogue import Catalogue
from dshrig.cli.grouping import grouped
from dshrig.cli.judging import Judging, warn_of_sandbox
from dshrig.cli.outputs import Outputs

if TYPE_CHECKING:
    from dshrig.config.model import Config

# A worker boots two hosts at once.
_WORKER_MEMORY_BYTES = 1200 * 2**20
_MAX_DEFAULT_WORKERS = 8


@grouped
def matrix(
    plugins: options.Plugins = None,
    profile: options.Profile = None,
    hosts: Annotated[
        list[str] | None,
        typer.Option("--hosts", metavar="HOST,HOST,...", help="Or all, for every release. Repeatable."),
    ] = None,
    workers: Annotated[
        int | None,
        typer.Option(
            "--workers", metavar="N", min=0, help="Local workers. Default: one a core; 0 with --tx."
        ),
    ] = None,
    gateways: Annotated[
        list[str] | None,
        typer.Option(
            "--tx", metavar="SPEC", help="A worker elsewhere, as pytest-xdist names it. Repeatable."
        ),
    ] = None,
    shard: Annotated[
        str | None, typer.Option("--shard", metavar="I/N", help="Run only this share of the cells.")
    ] = None,
    *,
    catalogue: Catalogue,
    judging: Judging,
    outputs: Outputs,
) -> None:
    """Show on which DSH a whole profile works, or each plugin, with the engines.dsh to write."""
    catalogue.spare(outputs)
    gate = judging.request(plugins, profile, outputs)
    if catalogue.index_file:
        if profile is not None:
            raise InputError("A catalogue's plugins are judged apart, and a profile's together. Name one.")
        if not gate.plugins and gate.profile is None:
            warn_of_sandbox(gate.sandbox)
        gate = replace(gate, plugins=(), profile=None)
    elif not gate.plugins and gate.profile is None:
        raise InputError(
            "A matrix takes plugins (a folder, a tarball, an npm spec or sample:NAME), "
            "a catalogue (--index FILE) or a profile (--profile web). Name them here or in dshrig.toml."
        )
    if gate.profile is not None and (gateways or shard is not None):
        option = "--tx" if gateways else "--shard"
        raise InputError(f"A profile is judged whole, and never leaves this machine. Drop {option}.")
    specs = _host_specs(hosts, gate.config)

    from dshrig.cli.display import progress_display
    from dshrig.cli.verdicts import conclude
    from dshrig.matrix.fleet import worker_specs
    from dshrig.matrix.run import MatrixRequest, run_matrix
    from dshrig.matrix.shard import parse_shard

    opened = catalogue.open(plugins or ())
    if workers is None:
        workers = 0 if gateways else _room_for_workers()
    request = MatrixRequest(
        gate=gate,
        hosts=specs,
        workers=worker_specs(workers, gateways or ()),
        shard=None if shard is None else parse_shard(shard),
        entries=opened.index.entries if opened.index else (),
    )
    with progress_display() as progress:
        result = run_matrix(request, progress)
    with opened.publishing(result) as summed_up:
        conclude(summed_up, outputs)


def _host_specs(typed: list[str] | None, config: "Config | None") -> list[str]:
    if typed:
        specs = [spec.strip() for text in typed for spec in text.split(",")]
    else:
        specs = list(filter(None, (config.baseline, config.target, config.host))) if config else []
    # An empty one, as from an unset variable, must not make the matrix smaller in silence.
    if not specs or not all(specs):
        raise InputError("Name each host, as in --hosts 0.1.5-rc.1,latest or --hosts all.")
    return specs


def _room_for_workers() -> int:
    import psutil

    by_memory = psutil.virtual_memory().available // _WORKER_MEMORY_BYTES
    return max(1, min(psutil.cpu_count() or 1, by_memory, _MAX_DEFAULT_WORKERS))
