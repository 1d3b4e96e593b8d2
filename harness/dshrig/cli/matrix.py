"""`dshrig matrix`."""

from typing import TYPE_CHECKING, Annotated

import typer

from dshrig.cli import options
from dshrig.errors import InputError
from dshrig.gate.request import DEFAULT_TIMEOUT_SECONDS, Request

if TYPE_CHECKING:
    from dshrig.config.model import Config

# A worker boots two hosts at once.
_WORKER_MEMORY_BYTES = 1200 * 2**20
_MAX_DEFAULT_WORKERS = 8


def matrix(
    plugins: options.Plugins = None,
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
    rerun: Annotated[
        bool, typer.Option("--rerun", help="Boot again what earlier runs have finished.")
    ] = False,
    config_file: options.ConfigFile = None,
    json_file: options.JsonFile = None,
    junit_file: options.JunitFile = None,
    html_file: options.HtmlFile = None,
    markdown_file: options.MarkdownFile = None,
    annotations: options.Annotations = False,
    timeout: options.Timeout = DEFAULT_TIMEOUT_SECONDS,
    allow_scripts: options.AllowScripts = None,
    no_browser: options.NoBrowser = False,
) -> None:
    """Show which plugins work on which DSH, and the engines.dsh to write."""
    from dshrig.cli.display import progress_display
    from dshrig.cli.judge import prepare, validate
    from dshrig.cli.outputs import Outputs
    from dshrig.gate.configured_request import with_config

    outputs = Outputs(json_file, junit_file, html_file, markdown_file, annotations)
    config = prepare(config_file, outputs)
    gate = Request(
        plugins=tuple(plugins or ()),
        baseline=None,
        target="",
        allow_scripts=tuple(allow_scripts or ()),
        browser=not no_browser,
        timeout=timeout,
    )
    gate = with_config(gate, config) if config else gate
    if not gate.plugins or gate.profile:
        raise InputError(
            "A matrix takes plugins, and no profile. Name each (a folder, a tarball, an npm spec or "
            "sample:NAME), here or in dshrig.toml."
        )
    validate(gate)
    specs = _host_specs(hosts, config)

    from dshrig.hunt.matrix.fleet import worker_specs
    from dshrig.hunt.matrix.run import MatrixRequest, run_matrix
    from dshrig.hunt.matrix.shard import parse_shard

    if workers is None:
        workers = 0 if gateways else _room_for_workers()
    request = MatrixRequest(
        gate=gate,
        hosts=specs,
        workers=worker_specs(workers, gateways or ()),
        shard=None if shard is None else parse_shard(shard),
        rerun=rerun,
    )
    with progress_display() as progress:
        result = run_matrix(request, progress)
    outputs.deliver(result)
    raise typer.Exit(result.exit_code)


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
