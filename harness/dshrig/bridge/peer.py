"""Python's end of the conversation with the bridge: one JSON message a line."""

import itertools
import json
import socket
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError, wait
from contextlib import suppress
from queue import SimpleQueue
from threading import Lock, Thread
from typing import Any

from dshrig.bridge.futures import HostFuture, Turn
from dshrig.bridge.values import Values
from dshrig.seams.basics import Json, SeamError

# What `end_host` is told when the host closes the connection.
ENDED = "ended"
_RELEASE_BATCH = 64


class Peer:
    """`end_host` is told what went wrong, ends the host, and returns the sentence for the user."""

    def __init__(
        self, link: socket.socket, answer_seconds: float | None, end_host: Callable[[str], str]
    ) -> None:
        self._link = link
        self._answer_seconds = answer_seconds
        self._end_host = end_host
        self._turn = Turn()
        self._values = Values(self.request, self._tell, lambda number: self._promise(number, 1))
        self._numbers = itertools.count()
        self._replies: dict[int, Future[Any]] = {}
        self._promises: dict[int, tuple[HostFuture[Any], int]] = {}
        # Sent by a thread of its own, so that a host that has stopped reading blocks no caller.
        self._outbox: SimpleQueue[bytes | None] = SimpleQueue()
        self._lock = Lock()
        self.failure: str | None = None
        Thread(target=self._read, daemon=True).start()
        Thread(target=self._write, daemon=True).start()

    def request(self, operation: str, *args: object) -> Any:
        message = self._message(operation, args)
        reply: Future[Any] = Future()
        with self._lock:
            if self.failure:
                raise SeamError(self.failure)
            self._replies[message["id"]] = reply
        self._send(message)
        if wait([reply], self._answer_seconds).not_done:
            self.fail(f"gave no answer for {self._answer_seconds:g} s")
        return reply.result()

    def fail(self, what_happened: str) -> str:
        """End the host, and with it everything that waits for it. The first cause is the one that counts."""
        with self._lock:
            if self.failure:
                return self.failure
            self.failure = self._end_host(what_happened)
            waiting = [*self._replies.values(), *(promise for promise, _ in self._promises.values())]
            self._replies.clear()
        self._outbox.put(None)
        for future in waiting:
            _settle(future, SeamError(self.failure))
        return self.failure

    def _tell(self, operation: str, *args: object) -> None:
        self._send(self._message(operation, args) | {"isTold": True})

    def _message(self, operation: str, args: tuple[object, ...]) -> dict[str, Json]:
        encoded = [self._values.encode(arg) for arg in args]
        return {"id": next(self._numbers), "operation": operation, "args": encoded}

    def _send(self, message: dict[str, Json]) -> None:
        self._outbox.put(json.dumps(message | {"within": self._turn.callback}).encode("ascii") + b"\n")

    def _give_back(self) -> None:
        """Outside any callback, so the host takes it after all that was sent before, and may name them."""
        dropped = self._values.borrowed.dropped
        if len(dropped) >= _RELEASE_BATCH:
            self._tell("release", [dropped.popleft() for _ in range(len(dropped))])

    def _promise(self, number: int, step: int) -> HostFuture[Any]:
        """The host settles it (-1) once for each time that it names it (1), in either order."""
        with self._lock:
            new = HostFuture[Any](self._turn, lambda: self.request("ping"))
            promise, due = self._promises.pop(number, (new, 0))
            if due + step:
                self._promises[number] = (promise, due + step)
        if self.failure:
            _settle(promise, SeamError(self.failure))
        return promise

    def _write(self) -> None:
        with self._link, suppress(OSError):
            for line in iter(self._outbox.get, None):
                self._link.sendall(line)

    def _read(self) -> None:
        try:
            with suppress(OSError), self._link.makefile("rb") as lines:
                # A host that dies may leave half a line.
                for line in itertools.takewhile(lambda line: line.endswith(b"\n"), lines):
                    self._receive(json.loads(line))
                    self._give_back()
        finally:
            self.fail(ENDED)

    def _receive(self, message: dict[str, Json]) -> None:
        number = message["id"]
        if message["kind"] == "release":
            self._values.lent.release(number, message["count"])
            return
        if message["kind"] == "callback":
            args = [self._values.decode(arg) for arg in message["args"]]
            Thread(target=self._call_back, args=(number, message["target"], args), daemon=True).start()
            return
        future = self._promise(number, -1) if message["kind"] == "settled" else self._replies.get(number)
        if future and "error" in message:
            _settle(future, self._values.decode_thrown(message["error"]))
        elif future:
            _settle(future, None, self._values.decode(message["value"]))
        if message["kind"] == "reply":
            with self._lock:
                self._replies.pop(number, None)

    def _call_back(self, number: int, target: int, args: list[object]) -> None:
        self._turn.callback = number
        try:
            # By a name, or what it holds could be given back before it is sent.
            value = self._values.lent[target](*args)
            self._send({"value": self._values.encode(value)})
        except BaseException as error:
            self._send({"error": self._values.encode(error)})


def _settle(future: Future[Any], error: BaseException | None, value: object = None) -> None:
    # The host's last message may race with its end.
    with suppress(InvalidStateError):
        if error is None:
            future.set_result(value)
        else:
            future.set_exception(error)
