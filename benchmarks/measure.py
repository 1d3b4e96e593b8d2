"""What the benchmarks share. Only ratios within one run mean anything: machines and loads differ."""

import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import typer

from dshrig.base.progress import silent
from dshrig.hosts.obtain import obtain
from dshrig.plugins.plugin import Plugin
from dshrig.process.tree import ProcessTree
from dshrig.storage.scratch import scratch
from dshrig.tools import toolchain
from dshrig.trial.control import control_of
from dshrig.trial.setup import Setup, TrialHome, write_profile
from dshrig_fixtures.samples import sample

ROUNDS = 5
BASELINE, TARGET = "npm:0.1.0-rc.8", "0.2.1-rc.2"


def timed(work: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> Callable[[], float]:
    def measure() -> float:
        started = clock()
        work()
        return clock() - started

    return measure


def medians(measures: dict[str, Callable[[], float]], rounds: int = ROUNDS) -> dict[str, float]:
    """Takes turns, so that a change in load falls on all alike. The first round only warms the caches."""
    samples = [{name: measure() for name, measure in measures.items()} for _ in range(rounds + 1)]
    return {name: statistics.median(sample[name] for sample in samples[1:]) for name in measures}


def bare_boot(spec: str, plugins: tuple[Plugin, ...] = (), env: dict[str, str] | None = None) -> float:
    """Seconds until the host, with no probe or jail, prints its address."""
    host = obtain(spec)
    disabled = tuple(row.id for row in control_of(host, silent).disabled)
    with scratch("bare-boot") as folder:
        home = TrialHome(folder)
        home.create()
        write_profile(
            Setup(host=host, plugins=plugins, disabled_rows=disabled, stall_seconds=0), home.profile
        )
        command = [str(toolchain.node()), str(host.entry), *home.arguments]
        environment = home.environment() | (env or {})
        started = time.perf_counter()
        with ProcessTree(command, cwd=home.work, env=environment, stdout=subprocess.PIPE) as tree:
            if not any(line.startswith(b"dsh web:") for line in tree.process.stdout or ()):
                raise RuntimeError(f"{spec} did not boot")
            return time.perf_counter() - started


def healthy_plugins(folder: Path, count: int) -> list[Path]:
    """Copies of the healthy sample, each with names of its own."""
    copies = [folder / f"copy{index}" for index in range(count)]
    for copy in copies:
        shutil.copytree(sample("healthy"), copy)
        for file in copy.iterdir():
            file.write_text(file.read_text("utf-8").replace("sample", f"sample{copy.name}"), "utf-8")
    return copies


def dshrig(*arguments: str | Path, may_fail: bool = False) -> None:
    """As a user runs it. A run that could not judge measures nothing."""
    result = subprocess.run([sys.executable, "-m", "dshrig", *arguments], capture_output=True, check=False)
    if result.returncode not in (0, int(may_fail)):
        raise RuntimeError((result.stdout + result.stderr).decode(errors="replace"))


def gate(plugins: list[Path], *options: str, may_fail: bool = False) -> None:
    dshrig("gate", *plugins, "--from", BASELINE, "--to", TARGET, *options, may_fail=may_fail)


def tarballs_in(folder: Path) -> list[Path]:
    if not (found := sorted(folder.resolve().glob("*.tgz"))):
        raise typer.BadParameter(f"{folder} holds no .tgz file.")
    return found


def show_seconds(seconds: dict[str, float]) -> None:
    print(", ".join(f"{name} {value:.3f} s" for name, value in seconds.items()))


def show(what: str, value: float, unit: str, *, at_most: float = 0, at_least: float = 0) -> None:
    target = f"at most {at_most:g}" if at_most else f"at least {at_least:g}"
    is_met = value <= at_most if at_most else value >= at_least
    print(f"{what}: {value:.2f}{unit} (target: {target}{unit}{'' if is_met else '; MISSED'})")
