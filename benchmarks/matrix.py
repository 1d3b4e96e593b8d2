"""How a matrix scales. Run `python -m benchmarks.matrix` on an otherwise idle machine."""

import contextlib
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import psutil
import typer

from benchmarks.measure import show
from dshrig_fixtures.samples import sample


@dataclass(frozen=True)
class Cost:
    seconds: float
    # The most that the command and its workers held together, without the hosts.
    megabytes: float
    # Two workers can only gain what one leaves idle.
    busy_cores: float


def matrix(plugins: list[Path], hosts: str, workers: int) -> Cost:
    options = ["--hosts", hosts, "--workers", str(workers), "--rerun"]
    command = [sys.executable, "-m", "dshrig", "matrix", *map(str, plugins), *options]
    started, peak = time.perf_counter(), 0
    psutil.cpu_percent(percpu=True)
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            own = [one for one in (process, *process.children()) if one.exe() == process.exe()]
            peak = max(peak, sum(one.memory_info().rss for one in own))
            process.wait(0.25)
    if process.returncode:
        raise RuntimeError("a healthy plugin did not pass")
    return Cost(time.perf_counter() - started, peak / 1e6, sum(psutil.cpu_percent(percpu=True)) / 100)


def main(few: int = 10, many: int = 100, hosts: str = "npm:0.1.0-rc.8") -> None:
    """With one host, a worker boots one at a time. With more it boots two, so two workers need four cores."""
    with tempfile.TemporaryDirectory() as folder:
        plugins = [Path(folder, f"copy{index}") for index in range(many)]
        for copy in plugins:
            manifest = shutil.copytree(sample("healthy"), copy) / "package.json"
            for file in (manifest, manifest.with_name("cordis.patch.yml")):
                file.write_text(file.read_text("utf-8").replace("sample-healthy", copy.name), "utf-8")
        matrix(plugins[:1], hosts, workers=1)
        runs = ((few, 1), (few, 2), (many, 2))
        alone, small, large = costs = [matrix(plugins[:size], hosts, workers) for size, workers in runs]
    for (size, workers), cost in zip(runs, costs, strict=True):
        used = f"{cost.seconds:.1f} s, {cost.megabytes:.0f} MB, {cost.busy_cores:.2f} cores busy"
        print(f"{size} plugins, --workers {workers}: {used}")
    show(
        f"speed of two workers / one, on {psutil.cpu_count()} cores",
        alone.seconds / small.seconds,
        "x",
        at_least=1.6,
    )
    show(f"time of {many} plugins / {few}", large.seconds / small.seconds, "x", at_most=1.1 * many / few)
    show(f"memory of {many} plugins / {few}", large.megabytes / small.megabytes, "x", at_most=1.2)


if __name__ == "__main__":
    typer.run(main)
