"""The connection to a worker elsewhere. execnet notices one that closes, but not one that goes silent."""

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import execnet

SILENCE_SECONDS = 60
_BEATS_PER_SILENCE = 20


@contextmanager
def impatient_sockets() -> Iterator[None]:
    """A socket gateway then fails where it is silent, from its first byte on."""
    before = socket.getdefaulttimeout()
    socket.setdefaulttimeout(SILENCE_SECONDS)
    try:
        yield
    finally:
        socket.setdefaulttimeout(before)


def watch(gateway: execnet.Gateway) -> None:
    """Have the worker give signs of life, and end a gateway such as ssh once they stop."""
    _one_message_at_a_time(gateway)
    beats = gateway.newchannel()
    threading.Thread(target=_listen, args=(gateway, beats), daemon=True).start()
    start = gateway.remote_exec(_start_beating, seconds=SILENCE_SECONDS / _BEATS_PER_SILENCE)
    start.send(beats)
    start.waitclose()


def why_lost(error: str) -> str:
    if error != "Not properly terminated":
        return error
    return f"It closed the connection, or was silent for {SILENCE_SECONDS} seconds."


def _listen(gateway: execnet.Gateway, beats: execnet.Channel) -> None:
    try:
        while True:
            beats.receive(SILENCE_SECONDS)
    except execnet.TimeoutError:
        gateway._io.kill()
    except (EOFError, execnet.RemoteError):
        return


def _start_beating(channel: "execnet.Channel", seconds: float) -> None:
    """Runs on the worker. execnet sends its source alone, so it imports for itself."""
    from threading import Thread

    from dshrig.matrix import connection

    connection._one_message_at_a_time(channel.gateway)
    Thread(target=connection._beat, args=(channel.receive(), seconds), daemon=True).start()


def _beat(beats: execnet.Channel, seconds: float) -> None:
    with suppress(OSError):
        while True:
            beats.send(None)
            time.sleep(seconds)


def _one_message_at_a_time(gateway: Any) -> None:
    """On a socket, execnet lets one thread write into the middle of another's long message."""
    send, lock = gateway._send, threading.RLock()

    def send_alone(*parts: object, **named: object) -> None:
        with lock:
            send(*parts, **named)

    gateway._send = send_alone
