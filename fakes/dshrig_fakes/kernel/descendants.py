"""The processes that a kernel leaves around. Each ignores polite signals and ends with its lifetime."""

import os
import signal
import sys

from dshrig_fakes.kernel.loop import Kernel, linger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

FLAG = "--descendant"
# Starts the orphan and exits, as the middle process of a double fork does.
GO_BETWEEN = "go-between"


def start(parent: Kernel, role: str, *, detached: bool = False, with_stdout: bool = False) -> None:
    """Return once the process, and all that it starts, has logged its start."""
    import subprocess

    flags = 0
    if sys.platform == "win32" and detached:
        flags = subprocess.DETACHED_PROCESS | subprocess.CREATE_NEW_PROCESS_GROUP
    process = subprocess.Popen(
        [sys.executable, "-IS", parent.executable, FLAG, role, str(parent.lifetime)],
        stdin=subprocess.DEVNULL,
        stdout=None if with_stdout else subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        start_new_session=detached,
        creationflags=flags,
    )
    assert process.stderr
    process.stderr.read(1)
    if role == GO_BETWEEN:
        process.wait()


def live(process: Kernel) -> "NoReturn":
    if process.role == "child":
        start(process, "grandchild")
    if process.role == GO_BETWEEN:
        start(process, "orphan", detached=True)
        process.end("exit")
    os.write(sys.stderr.fileno(), b".")
    linger()


def ignore_polite_signals(process: Kernel) -> None:
    for number in signal.Signals:
        if number.name in ("SIGTERM", "SIGINT", "SIGHUP", "SIGBREAK"):
            signal.signal(number, lambda got, _: process.log("signal", name=signal.Signals(got).name))
