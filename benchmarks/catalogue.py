"""A catalogue on two hosts against bare boots. Run `python -m benchmarks.catalogue` on an idle machine."""

import os
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
import typer

from benchmarks.measure import BASELINE, TARGET, bare_boot, healthy_plugins, medians, show
from dshrig.hosts.inventory import size_on_disk
from dshrig.reports import wording
from dshrig.reports.json_file import read_any
from dshrig.reports.matrix import Matrix

WHOLE_CATALOGUE, MACHINES = 15_000, 20
_FAILING_EVERY = 50
_SAMPLE_SECONDS = 10


def main(plugins: int = 2000, index: Path | None = None, keep: Path | None = None) -> None:
    """`--index` names real plugins, beside the generated ones. `--keep` is a folder for the reports."""
    boots = medians({"baseline": lambda: bare_boot(BASELINE), "target": lambda: bare_boot(TARGET)}, 3)
    boot = statistics.mean(boots.values())
    print(f"A bare boot: {boot:.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        reports = (keep or Path(folder)).resolve()
        if plugins:
            _measure(_generated(Path(folder), plugins), reports / "generated.json", boot)
        if index:
            _measure(["--index", str(index.resolve())], reports / "real.json", boot)


def _generated(folder: Path, count: int) -> list[str]:
    for number, plugin in enumerate(healthy_plugins(folder, count), 1):
        if number % _FAILING_EVERY == 0:
            with (plugin / "index.js").open("a") as source:
                source.write("throw new Error('planted')\n")
        with tarfile.open(plugin.with_suffix(".tgz"), "w:gz") as archive:
            archive.add(plugin, "package")
    # An index names no local files, so they stand beside an empty one.
    (index := folder / "index.txt").touch()
    return [str(folder / "*.tgz"), "--index", str(index)]


def _measure(plugins: list[str], report: Path, boot: float) -> None:
    """The run is killed once it has judged some, which also warms the caches. The resumed run is timed."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "dshrig", "matrix", *plugins]
        command += ["--build", "--hosts", f"{BASELINE},{TARGET}", "--json", str(report)]
        start = partial(
            psutil.Popen,
            cwd=folder,
            env=os.environ | {"TMPDIR": folder, "TEMP": folder},
            stdout=subprocess.DEVNULL,
        )
        with start([*command, "--rerun", "--workers", "1"], stderr=subprocess.PIPE, text=True) as killed:
            done = int(next(line for line in killed.stderr if line.startswith("Judged ")).split()[1])
            killed.kill()
        started = time.perf_counter()
        with start(command) as run:
            own, whole, disk = _peaks(run, Path(folder))
        seconds = time.perf_counter() - started
    matrix = read_any(report)
    assert isinstance(matrix, Matrix)
    assert any(f"interrupted run had judged {done} " in note for note in matrix.notes), matrix.notes
    verdicts, count = [cell.verdict for cell in matrix.cells], len(matrix.plugins)
    print(f"{count} {report.stem} plugins: {wording.tally(verdicts, 'cell')}")
    print(f"Killed after {done}. The other {count - done} took {seconds:.0f} s")
    print(f"Peaks: dshrig {own >> 20} MB, with its hosts {whole >> 20} MB, temp folder {disk >> 20} MB")
    each = seconds / (count - done)
    show("Bare boots for each plugin and host", each / len(matrix.hosts) / boot, "x", at_most=1)
    hours = each * WHOLE_CATALOGUE / 3600
    print(
        f"{WHOLE_CATALOGUE} such plugins: {hours:.1f} h here, {hours * 60 / MACHINES:.0f} min on {MACHINES}"
    )


def _peaks(run: psutil.Popen, folder: Path) -> tuple[int, int, int]:
    """The bytes of its own memory, of that with its hosts', and of its temp folder."""
    own = whole = disk = 0
    while run.poll() is None:
        with suppress(psutil.Error):
            own = max(own, run.memory_info().rss)
            whole = max(whole, sum(map(_memory, [run, *run.children(recursive=True)])))
        disk = max(disk, size_on_disk(folder))
        with suppress(psutil.TimeoutExpired):
            run.wait(_SAMPLE_SECONDS)
    return own, whole, disk


def _memory(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        return int(process.memory_info().rss)
    return 0


if __name__ == "__main__":
    typer.run(main)
