"""`dshrig --help` against a bare interpreter. Run `python -m benchmarks.startup` on an idle machine."""

import subprocess
import sys

from benchmarks.measure import medians, show, show_seconds, timed


def _python(*arguments: str) -> None:
    subprocess.run([sys.executable, *arguments], stdout=subprocess.DEVNULL, check=True)


def main() -> None:
    measures = {
        "bare": timed(lambda: _python("-c", "")),
        "help": timed(lambda: _python("-m", "dshrig", "--help")),
    }
    seconds = medians(measures, rounds=20)
    show_seconds(seconds)
    show("--help / a bare interpreter", seconds["help"] / seconds["bare"], "x", at_most=10)


if __name__ == "__main__":
    main()
