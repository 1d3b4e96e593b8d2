"""A catalogue on two hosts against bare boots. Run `python -m benchmarks.catalogue` on an idle machine."""

import os
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import typer

from benchmarks.measure import BASELINE, TARGET, bare_boot, healthy_plugins, medians, show
from dshrig.reports import wording
from dshrig.reports.json_file import read_any
from dshrig.reports.matrix import Matrix

WHOLE_CATALOGUE, MACHINES = 15_000, 20
_FAILING_EVERY = 10
_SAMPLE_SECONDS = 2


def main(plugins: int = 2000, real: Path | None = None, rounds: int = 3) -> None:
    """`--real` is a folder of tarballs. Installing their dependencies counts, so run it twice."""
    boots = medians({"baseline": lambda: bare_boot(BASELINE), "target": lambda: bare_boot(TARGET)}, rounds)
    boot = statistics.mean(boots.values())
    print(f"A bare boot: {boot:.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        if plugins:
            _measure("generated", _generated(Path(folder), plugins), boot)
    if real:
        _measure("real", real.resolve(), boot)


def _generated(folder: Path, count: int) -> Path:
    for number, plugin in enumerate(healthy_plugins(folder, count), 1):
        if number % _FAILING_EVERY == 0:
            with (plugin / "index.js").open("a") as source:
                source.write("throw new Error('planted')\n")
        with tarfile.open(plugin.with_suffix(".tgz"), "w:gz") as archive:
            archive.add(plugin, "package")
    return folder


def _measure(kind: str, tarballs: Path, boot: float) -> None:
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        # An index names no local files, so they join an empty one.
        (work / "index.txt").touch()
        command = [sys.executable, "-m", "dshrig", "matrix", str(tarballs / "*.tgz"), "--index", "index.txt"]
        command += ["--hosts", f"{BASELINE},{TARGET}", "--rerun", "--json", "matrix.json"]
        own = whole = disk = 0
        started = time.perf_counter()
        environment = os.environ | {"TMPDIR": folder, "TEMP": folder}
        with psutil.Popen(command, cwd=work, env=environment, stdout=subprocess.DEVNULL) as run:
            while run.poll() is None:
                with suppress(psutil.Error):
                    own = max(own, run.memory_info().rss)
                    whole = max(whole, sum(map(_memory, [run, *run.children(recursive=True)])))
                disk = max(disk, _size(work))
                with suppress(psutil.TimeoutExpired):
                    run.wait(_SAMPLE_SECONDS)
        seconds = time.perf_counter() - started
        matrix = read_any(work / "matrix.json")
    assert isinstance(matrix, Matrix)
    verdicts = [cell.verdict for cell in matrix.cells]
    print(f"{len(matrix.plugins)} {kind} plugins, {seconds:.0f} s: {wording.tally(verdicts, 'cell')}")
    print(f"Peaks: dshrig {own >> 20} MB, with its hosts {whole >> 20} MB, temp folder {disk >> 20} MB")
    # A cell that could not be judged may have cost nothing.
    each = seconds / max(1, len(verdicts) - verdicts.count("unknown"))
    show("Bare boots for each plugin and host", each / boot, "x", at_most=1)
    hours = each * len(matrix.hosts) * WHOLE_CATALOGUE / 3600
    print(
        f"{WHOLE_CATALOGUE} such plugins: {hours:.1f} h here, {hours * 60 / MACHINES:.0f} min on {MACHINES}"
    )


def _memory(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        return int(process.memory_info().rss)
    return 0


def _size(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                total += Path(parent, name).lstat().st_size
    return total


if __name__ == "__main__":
    typer.run(main)
