"""`dshrig-supervise`."""

import os
import signal
import sys
import threading

from dshrig.base.errors import DshrigError, Unavailable
from dshrig.process.marker import new_marker
from dshrig.reference.wolfram.supervisor.diagnostics import say
from dshrig.reference.wolfram.supervisor.options import CLIENT_SIGTERM_MS, HELP, Options
from dshrig.reference.wolfram.supervisor.record import RecordFile
from dshrig.reference.wolfram.supervisor.relay import Relay
from dshrig.reference.wolfram.supervisor.shutdown import Shutdown, launch_moment

if sys.platform == "win32":
    from dshrig.reference.wolfram.supervisor.windows_child import Child, StopSignals
else:
    from dshrig.reference.wolfram.supervisor.posix_child import Child, StopSignals

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_NOT_RUNNABLE, _NOT_FOUND = 126, 127
# Most trees leave within this time, and then nothing more has to be loaded.
_PROMPT_EXIT_SECONDS = 0.05


def main() -> None:
    _open_missing_streams()
    signals = StopSignals()
    try:
        options = Options(sys.argv[1:])
        if options.wants_help:
            os.write(1, HELP.encode())
            status = 0
        else:
            status = _supervise(options, signals)
    except DshrigError as error:
        say(str(error))
        status = error.exit_code
    except Exception as error:
        say(f"Internal error: {error!r}. Please report it, with the command.")
        status = Unavailable.exit_code
    # Threads are still blocked on stdin, and nothing is buffered.
    os._exit(status)


def _supervise(options: Options, signals: StopSignals) -> int:
    launched_at = launch_moment()
    _warn_of_interop(options.command[0])
    marker = new_marker()
    record = RecordFile(options.state_dir, marker, options.command)
    try:
        child = Child(options.command, marker)
    except OSError as error:
        record.remove()
        say(f"Cannot start {options.command[0]}: {error.strerror or error}. Check its path and permissions.")
        return _NOT_FOUND if isinstance(error, FileNotFoundError) else _NOT_RUNNABLE
    failures: list[Exception] = []
    try:
        record.add_child(child.pid)
        relay = Relay(child.stdin)
        shutdown = Shutdown(options.grace_ms, launched_at)
        _watch(child, relay, signals, shutdown, failures)
        shutdown.await_beginning()
        relay.close()
        if not shutdown.await_deadline(_PROMPT_EXIT_SECONDS):
            child.prepare_end()
            shutdown.await_deadline(CLIENT_SIGTERM_MS / 1000)
    finally:
        try:
            was_forced = child.end()
        except OSError as error:
            raise Unavailable(f"Part of the tree may be left: {error}. Run `dshrig reclaim`.") from error
        record.remove()
    if failures:
        say(f"Stopped, because relaying failed: {failures[0]}.")
    if was_forced:
        say("Ended the processes that had not left by themselves.")
    return Unavailable.exit_code if child.status is None or (failures and not child.status) else child.status


def _watch(
    child: Child, relay: Relay, signals: StopSignals, shutdown: Shutdown, failures: list[Exception]
) -> None:
    """Each thread blocks in a system call, so an idle supervisor never wakes."""

    def read_input() -> None:
        shutdown.on_eof(hidden_for=relay.read_to_end())

    def await_tree() -> None:
        child.await_exit()
        shutdown.begin()
        child.await_descendants()
        shutdown.on_tree_left()

    def take_signals() -> None:
        while True:
            if signals.next() == signal.SIGTERM:
                shutdown.on_sigterm()
            else:
                shutdown.begin()

    def guarded(job: "Callable[[], None]") -> None:
        try:
            job()
        except Exception as error:
            failures.append(error)
            shutdown.begin()

    for job in (await_tree, read_input, relay.write_to_end, take_signals):
        threading.Thread(target=guarded, args=[job], daemon=True).start()


def _open_missing_streams() -> None:
    """Otherwise the child's pipe would take the place of a closed stdin, stdout or stderr."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)


def _warn_of_interop(program: str) -> None:
    name = program.rpartition("/")[2].lower()
    is_wsl = sys.platform == "linux" and "microsoft" in os.uname().release.lower()
    if is_wsl and name.endswith(".exe") and name != "dshrig-supervise.exe":
        say(
            f"{program} runs on Windows, where no Linux signal reaches the processes that it starts. "
            "Run it through the Windows dshrig-supervise.exe to have them ended too."
        )
