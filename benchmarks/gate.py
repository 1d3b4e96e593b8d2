"""The gate against bare boots. Run `python -m benchmarks.gate [TARBALLS]` on an otherwise idle machine."""

import json
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.measure import (
    BASELINE,
    ROUNDS,
    TARGET,
    bare_boot,
    dshrig,
    gate,
    healthy_plugins,
    medians,
    show,
    show_seconds,
    tarballs_in,
    timed,
)

BARE, FIRST, SECOND, PUBLIC = "both hosts bare", "one plugin", "an unchanged second run", "the public plugins"
PAGE = "one with a browser half"


def main(
    tarballs: Annotated[
        Path | None, typer.Argument(exists=True, file_okay=False, help="A folder of the public plugins.")
    ] = None,
    rounds: int = ROUNDS,
) -> None:
    public = tarballs_in(tarballs) if tarballs else []
    boots: list[int] = []
    hosts = ("--from", BASELINE, "--to", TARGET)
    with tempfile.TemporaryDirectory() as folder:
        healthy, report = healthy_plugins(Path(folder), 1), Path(folder, "report.json")

        def count_boots(plugins: list[Path], *options: str, may_fail: bool = False) -> int:
            gate(plugins, "--json", str(report), *options, may_fail=may_fail)
            return int(json.loads(report.read_bytes())["trials"])

        def second_run() -> None:
            if count_boots(healthy):
                raise RuntimeError("the second run did not reuse the trials of the first")

        measures = {
            BARE: lambda: bare_boot(BASELINE) + bare_boot(TARGET),
            FIRST: timed(lambda: gate(healthy, "--rerun")),
            SECOND: timed(second_run),
        }
        measures[PAGE] = timed(lambda: dshrig("gate", "sample:client-healthy", *hosts, "--rerun"))
        if public:
            measures[PUBLIC] = timed(lambda: boots.append(count_boots(public, "--rerun", may_fail=True)))
        seconds = medians(measures, rounds)
    show_seconds(seconds)
    for name, target in {FIRST: 2, PAGE: 4, SECOND: 0.3, PUBLIC: 15}.items():
        if name in seconds:
            show(f"{name} / {BARE}", seconds[name] / seconds[BARE], "x", at_most=target)
    if public:
        show(f"most boots for the {len(public)} public plugins", max(boots), "", at_most=8)


if __name__ == "__main__":
    typer.run(main)
