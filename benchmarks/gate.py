"""The gate against bare boots. Run `python -m benchmarks.gate` on an otherwise idle machine."""

import contextlib
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

from benchmarks.measure import bare_boot, medians, show, timed
from dshrig_fixtures.samples import sample

BASELINE, TARGET = "npm:0.1.0-rc.8", "0.2.1-rc.2"
PLUGINS = 20


def healthy_plugins(folder: Path) -> list[Path]:
    """Copies of the healthy sample, each with names of its own."""
    copies = [folder / f"copy{index}" for index in range(PLUGINS)]
    for copy in copies:
        shutil.copytree(sample("healthy"), copy)
        for file in copy.iterdir():
            file.write_text(file.read_text("utf-8").replace("sample", f"sample{copy.name}"), "utf-8")
    return copies


def gate(plugins: list[Path]) -> int:
    """Run the command as a user would, and return the most memory that its own process was seen to hold."""
    command = [sys.executable, "-m", "dshrig", "gate", *map(str, plugins), "--from", BASELINE, "--to", TARGET]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            peak = max(peak, process.memory_info().rss)
            process.wait(0.02)
    if process.returncode:
        raise RuntimeError("a healthy plugin did not pass")
    return peak


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        plugins = healthy_plugins(Path(folder))
        seconds = medians(
            {
                "both hosts bare": lambda: bare_boot(BASELINE) + bare_boot(TARGET),
                "one plugin": timed(lambda: gate(plugins[:1])),
                "one with a browser half": timed(lambda: gate([sample("client-healthy")])),
                "twenty plugins": timed(lambda: gate(plugins)),
            }
        )
        peak = gate(plugins)
    print(", ".join(f"{name} {value:.2f} s" for name, value in seconds.items()))
    show("one plugin / both hosts bare", seconds["one plugin"] / seconds["both hosts bare"], "x", at_most=2)
    ratio = seconds["one with a browser half"] / seconds["both hosts bare"]
    show("one with a browser half / both hosts bare", ratio, "x", at_most=5)
    show("twenty plugins / one", seconds["twenty plugins"] / seconds["one plugin"], "x", at_most=2)
    show("own memory, twenty plugins", peak / 1e6, " MB", at_most=150)


if __name__ == "__main__":
    main()
