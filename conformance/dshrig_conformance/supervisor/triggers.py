"""The ways in which a client tells a supervisor to stop."""

import signal
import sys
from collections.abc import Callable

from dshrig_conformance.supervisor.client import Client, skip_on_windows


def interrupt(client: Client) -> None:
    if sys.platform == "win32":
        client.process.send_signal(signal.CTRL_BREAK_EVENT)
    else:
        client.process.send_signal(signal.SIGINT)


def sigterm(client: Client) -> None:
    skip_on_windows("SIGTERM that a process could handle")
    client.process.terminate()


def sighup(client: Client) -> None:
    skip_on_windows("SIGHUP")
    client.process.send_signal(signal.Signals["SIGHUP"])


Trigger = Callable[[Client], None]
TRIGGERS: dict[str, Trigger] = {"eof": Client.close_stdin, "interrupt": interrupt}
if sys.platform != "win32":
    TRIGGERS |= {"sigterm": sigterm, "sighup": sighup}
