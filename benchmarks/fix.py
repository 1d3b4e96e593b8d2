"""A fix against a gate of the same plugin. Run `python -m benchmarks.fix [FOLDER]...`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.measure import BASELINE, ROUNDS, TARGET, dshrig, gate, medians, show, show_seconds, timed

_SAMPLES = Path(__file__).parents[1] / "tests/fix/samples"


def main(plugins: Annotated[list[Path] | None, typer.Argument()] = None, rounds: int = ROUNDS) -> None:
    """By default, a sample with a host half and one with a browser half. No stored trial counts."""
    for plugin in plugins or [_SAMPLES / name / "before" for name in ("moved-export", "moved-service")]:
        fix = partial(dshrig, "fix", plugin, "--from", BASELINE, "--to", TARGET, "--rerun", may_fail=True)
        measures = {"gate": timed(partial(gate, [plugin], "--rerun", may_fail=True)), "fix": timed(fix)}
        seconds = medians(measures, rounds)
        print(plugin)
        show_seconds(seconds)
        show("fix / gate", seconds["fix"] / seconds["gate"], "x", at_most=4)


if __name__ == "__main__":
    typer.run(main)
