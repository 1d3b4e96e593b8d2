"""What an installed kernel's executable runs."""

import os
import sys

from dshrig_fakes.kernel import ARGUMENTS, descendants
from dshrig_fakes.kernel.behaviours import BEHAVIOURS
from dshrig_fakes.kernel.loop import Kernel


def main(executable: str, log_file: str, behaviours: list[tuple[str, list[float]]]) -> None:
    arguments = sys.argv[1:]
    is_descendant = arguments[:1] == [descendants.FLAG]
    process = Kernel(executable, log_file, arguments[1] if is_descendant else "kernel")
    if is_descendant:
        process.lifetime = float(arguments[2])
        descendants.ignore_polite_signals(process)
    else:
        for name, numbers in behaviours:
            BEHAVIOURS[name](process, *numbers)
    process.expire_after(process.lifetime)
    process.log("start", argv=sys.argv, environment=dict(os.environ))
    if is_descendant:
        descendants.live(process)
    if tuple(arguments) != ARGUMENTS:
        print(f"The fake kernel takes {list(ARGUMENTS)}, but got {arguments}.", file=sys.stderr, flush=True)
        process.end("bad-arguments", 2)
    try:
        process.serve()
    except KeyboardInterrupt:
        # Python would otherwise wait for the thread that keeps the lifetime.
        process.end("interrupted", 130)
