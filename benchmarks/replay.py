"""Replay and the shim against a bare boot. Run `python -m benchmarks.replay` on an otherwise idle machine."""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import bare_boot, medians, show, timed
from dshrig_conformance.host.subprocess_stage import Stage
from dshrig_conformance.host.test_subprocess_output import test_memory_holds_the_last_bytes
from dshrig_fakes.host.provider import StandInProvider

HOST = "npm:0.1.0-rc.8"
ROUNDS = 3


def replay() -> None:
    """As a user runs it. A replay that fails measures nothing."""
    subprocess.run([sys.executable, "-m", "dshrig", "replay", HOST], stdout=subprocess.DEVNULL, check=True)


def seam_test() -> None:
    """From no host to a disposed one, with a real child process between."""
    with tempfile.TemporaryDirectory() as folder, StandInProvider().scope() as scope:
        test_memory_holds_the_last_bytes(Stage(scope.ctx.subprocess, Path(folder)), lambda **_: None)


def main() -> None:
    seconds = medians(
        {"bare boot": lambda: bare_boot(HOST), "replay": timed(replay), "seam test": timed(seam_test)}, ROUNDS
    )
    print(", ".join(f"{name} {value:.3f} s" for name, value in seconds.items()))
    show("replay / bare boot", seconds["replay"] / seconds["bare boot"], "x", at_most=10)
    show("bare boot / seam test on the shim", seconds["bare boot"] / seconds["seam test"], "x", at_least=20)


if __name__ == "__main__":
    main()
