"""Replay and the shim against a bare boot. Run `python -m benchmarks.replay` on an otherwise idle machine."""

import tempfile
from pathlib import Path

from benchmarks.measure import BASELINE, bare_boot, dshrig, medians, show, show_seconds, timed
from dshrig_conformance.host.subprocess_stage import Stage
from dshrig_conformance.host.test_subprocess_output import test_memory_holds_the_last_bytes
from dshrig_fakes.host.provider import StandInProvider

ROUNDS = 3


def seam_test() -> None:
    """From no host to a disposed one, with a real child process between."""
    with tempfile.TemporaryDirectory() as folder, StandInProvider().scope() as scope:
        test_memory_holds_the_last_bytes(Stage(scope.ctx.subprocess, Path(folder)), lambda **_: None)


def main() -> None:
    replay = timed(lambda: dshrig("replay", BASELINE))
    seconds = medians(
        {"bare boot": lambda: bare_boot(BASELINE), "replay": replay, "seam test": timed(seam_test)}, ROUNDS
    )
    show_seconds(seconds)
    show("replay / bare boot", seconds["replay"] / seconds["bare boot"], "x", at_most=10)
    show("bare boot / seam test on the shim", seconds["bare boot"] / seconds["seam test"], "x", at_least=20)


if __name__ == "__main__":
    main()
