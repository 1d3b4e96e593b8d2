"""The same work through each interface. Run `python -m benchmarks.interfaces [MEASURE]...`.

It counts processor time, that of children included.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.measure import (
    BASELINE,
    TARGET,
    bare_boot,
    gate,
    healthy_plugins,
    medians,
    show,
    show_seconds,
    timed,
)

# As in the Action's tests, nothing is pruned: that would drop this machine's other hosts.
_ACTION = "import run; run.prune = list; raise SystemExit(run.main())"
_TESTS = """
import pytest

@pytest.mark.parametrize("number", range({count}))
def test_it(dsh_host, number):
    {body}
"""
_SEAM = "assert 'missing' not in [tool['name'] for tool in dsh_host.ctx.tools.schemas()]"
_TURN = (
    "dsh_host.load('copy0'); assert dsh_host.turn('Go.', [('samplecopy0_add_note', {'text': 'a'})]).finished"
)
_MANY = 30
Works = dict[str, Callable[[], object]]


class Measure(StrEnum):
    ACTION = "action"
    STAND_IN = "stand-in"
    SEAMS = "seams"
    TURNS = "turns"


def _python(*arguments: str, cwd: Path, env: dict[str, str] | None = None) -> None:
    result = subprocess.run(
        [sys.executable, *arguments], cwd=cwd, env=os.environ | (env or {}), capture_output=True, check=False
    )
    if result.returncode:
        raise RuntimeError((result.stdout + result.stderr).decode(errors="replace"))


def _gates(plugin: Path) -> Works:
    """Both reuse their trials, so that no boot hides what the Action adds."""
    files = {"RUNNER_TEMP": "", "GITHUB_OUTPUT": "outputs", "GITHUB_STEP_SUMMARY": "summary"}
    env = {name: str(plugin.parent / file) for name, file in files.items()}
    env |= {"INPUT_PLUGINS": str(plugin), "INPUT_FROM": BASELINE, "INPUT_TO": TARGET, "CACHE_PREFIX": ""}
    action = partial(_python, "-c", _ACTION, cwd=Path(__file__).parents[1] / "action", env=env)
    return {"the command": lambda: gate([plugin]), "the Action": action}


def _tests(folder: Path, host: str, body: str) -> Works:
    def run(count: int) -> None:
        (folder / "test_it.py").write_text(_TESTS.format(count=count, body=body), "utf-8")
        # The time of a host in a process namespace of its own is not counted as a child's.
        _python("-B", "-m", "pytest", f"--dsh-host={host}", "--dsh-no-sandbox", cwd=folder)

    return {
        "a bare boot": lambda: bare_boot(TARGET),
        "1 test": lambda: run(1),
        f"{_MANY} tests": lambda: run(_MANY),
    }


def main(measures: Annotated[list[Measure] | None, typer.Argument()] = None, rounds: int = 3) -> None:
    with tempfile.TemporaryDirectory() as name:
        [plugin] = healthy_plugins(folder := Path(name), 1)
        # Each with the most that its last work may cost, against its first.
        choices = {
            Measure.ACTION: (_gates(plugin), 2),
            Measure.STAND_IN: (_tests(folder, "shim", _SEAM), 1),
            Measure.SEAMS: (_tests(folder, TARGET, _SEAM), 3),
            Measure.TURNS: (_tests(folder, TARGET, _TURN), 1.5 * _MANY),
        }
        for measure in measures or Measure:
            works, target = choices[measure]
            clocked = {what: timed(work, lambda: sum(os.times()[:4])) for what, work in works.items()}
            show_seconds(seconds := medians(clocked, rounds))
            first, *_, last = works
            show(f"{measure}: {last} / {first}", seconds[last] / seconds[first], "x", at_most=target)


if __name__ == "__main__":
    typer.run(main)
