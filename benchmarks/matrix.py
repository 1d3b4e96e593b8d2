"""A matrix against a gate of the same plugins. Run `python -m benchmarks.matrix` on an idle machine."""

import tempfile
from pathlib import Path

import typer

from benchmarks.measure import (
    BASELINE,
    TARGET,
    dshrig,
    gate,
    healthy_plugins,
    medians,
    show,
    show_seconds,
    timed,
)


def main(plugins: int = 100, rounds: int = 3) -> None:
    with tempfile.TemporaryDirectory() as folder:
        healthy = healthy_plugins(Path(folder), plugins)
        matrix: tuple[str | Path, ...] = ("matrix", *healthy, "--hosts", f"{BASELINE},{TARGET}", "--rerun")
        seconds = medians(
            {"gate": timed(lambda: gate(healthy, "--rerun")), "matrix": timed(lambda: dshrig(*matrix))},
            rounds,
        )
    show_seconds(seconds)
    show(f"matrix / gate, {plugins} plugins", seconds["matrix"] / seconds["gate"], "x", at_most=2)


if __name__ == "__main__":
    typer.run(main)
