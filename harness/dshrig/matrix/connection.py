"""The connection to a worker elsewhere, and the pytest plugin that looks after the worker's end of it.

execnet notices a connection that closes, but not one that goes silent. On a socket, it also lets one thread
write into the middle of another's long message.
"""

import socket
import subprocess
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager, nullcontext, suppress
from types import SimpleNamespace
from typing import Any

import execnet
import pytest
from execnet.gateway_base import MainThreadOnlyExecModel

SILENCE_SECONDS = 60
_BEATS_PER_SILENCE = 20
_ANSWER_ME = "answer me"


class Transport(MainThreadOnlyExecModel):
    """A group asks its execution model for sockets and processes, so with this one they are ours."""

    def __init__(self) -> None:
        self._latest: subprocess.Popen[bytes] | None = None

    @property
    def socket(self) -> SimpleNamespace:
        return SimpleNamespace(**vars(socket) | {"socket": _Socket})

    @property
    def subprocess(self) -> SimpleNamespace:
        return SimpleNamespace(**vars(subprocess) | {"Popen": self._start})

    def watch(self, gateway: execnet.Gateway) -> None:
        """Have the gateway that was opened last give signs of life, and end it once they stop."""
        signs = gateway.newchannel()
        process = None if gateway.spec.socket or gateway.spec.via else self._latest
        threading.Thread(target=_listen, args=(signs, process), daemon=True).start()
        start = gateway.remote_exec(_start_beating, seconds=SILENCE_SECONDS / _BEATS_PER_SILENCE)
        start.send(signs)
        start.waitclose()

    def _start(self, command: list[str], **streams: Any) -> object:
        self._latest = subprocess.Popen(command, **streams)
        return self._latest


class _Socket(socket.socket):
    """Fails where it is silent, from its first byte on, and sends one message at a time."""

    def __init__(self, family: int, kind: int) -> None:
        super().__init__(family, kind)
        self.settimeout(SILENCE_SECONDS)
        self._sending = threading.RLock()

    def sendall(self, data: Any, flags: int = 0, /) -> None:
        with self._sending:
            super().sendall(data, flags)


def why_lost(error: str) -> str:
    if error != "Not properly terminated":
        return error
    return f"It closed the connection, or was silent for {SILENCE_SECONDS} seconds."


def _listen(signs: execnet.Channel, process: subprocess.Popen[bytes] | None) -> None:
    try:
        while True:
            if signs.receive(SILENCE_SECONDS) == _ANSWER_ME:
                signs.send(None)
    except execnet.TimeoutError:
        # A socket times out by itself.
        if process:
            process.kill()
    except (EOFError, OSError, execnet.RemoteError):
        return


class Heartbeat:
    """The worker's end. Its socket is the server's and has no lock, so beats give way to long messages."""

    current: "Heartbeat | None" = None

    def __init__(self, signs: execnet.Channel, seconds: float) -> None:
        self._signs, self._seconds = signs, seconds
        self._sending = threading.RLock()
        threading.Thread(target=self._beat, daemon=True).start()

    @contextmanager
    def paused(self) -> Iterator[None]:
        with self._sending:
            yield
            # A full send buffer splits even a short message. An answer shows that it has emptied.
            with suppress(OSError, EOFError):
                self._signs.send(_ANSWER_ME)
                self._signs.receive()

    def _beat(self) -> None:
        with suppress(OSError):
            while True:
                with self._sending:
                    self._signs.send(None)
                time.sleep(self._seconds)


def _start_beating(channel: "execnet.Channel", seconds: float) -> None:
    """Runs on the worker. execnet sends its source alone, so it imports for itself."""
    from dshrig.matrix import connection

    connection.Heartbeat.current = connection.Heartbeat(channel.receive(), seconds)


def _without_beats() -> Generator[None, object, object]:
    with Heartbeat.current.paused() if Heartbeat.current else nullcontext():
        return (yield)


# The hooks in which xdist sends something long: the list of jobs, and a job's outcome.
pytest_collection_finish = pytest_runtest_logreport = pytest.hookimpl(wrapper=True)(_without_beats)
