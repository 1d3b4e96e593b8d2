"""Requests in both directions between the server and the minimal host. `host/link.mjs` is the other end."""

import asyncio
import itertools
import json
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any

from dshrig.reference.adapter.lines import read_lines

Json = dict[str, Any]


class Refusal(Exception):
    """A failure with a code that plugins and clients can act on."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Link:
    def __init__(self, to_host: IO[bytes], from_host: IO[bytes]) -> None:
        self._to_host, self._from_host = to_host, from_host
        self._numbers = itertools.count(1)
        self._waiting: dict[int, asyncio.Future[Json]] = {}
        self._is_open = True

    def request(self, method: str, params: Json) -> tuple[int, asyncio.Future[Json]]:
        """Its number and its answer. Cancelling the answer aborts the work in the host."""
        if not self._is_open:
            raise _gone()
        number, answer = next(self._numbers), asyncio.get_running_loop().create_future()

        def forget(_: object) -> None:
            del self._waiting[number]
            if answer.cancelled():
                self.send({"method": "cancel", "params": {"id": number}})

        self.send({"id": number, "method": method, "params": params})
        self._waiting[number] = answer
        answer.add_done_callback(forget)
        return number, answer

    async def ask(self, method: str, params: Json) -> Json:
        return await self.request(method, params)[1]

    def send(self, message: Json) -> None:
        try:
            line = json.dumps(message, allow_nan=False)
        except ValueError as error:
            raise Refusal("INVALID_ARGS", "a number is out of the range of JSON") from error
        # The supervisor reads ahead, so this does not block. A host that has gone is noticed by `listen`.
        with suppress(OSError, ValueError):
            self._to_host.write(line.encode() + b"\n")
            self._to_host.flush()

    async def listen(self, on_message: Callable[[Json], None]) -> None:
        """Returns once the host has gone."""
        async for line in read_lines(self._from_host.fileno()):
            # Only a host that was killed leaves half a line.
            if not line.endswith("\n"):
                break
            message = json.loads(line)
            if "method" in message:
                on_message(message)
            elif (answer := self._waiting.get(message["id"])) and not answer.done():
                if "error" in message:
                    answer.set_exception(Refusal(**message["error"]))
                else:
                    answer.set_result(message["result"])
        self._is_open = False
        for answer in self._waiting.values():
            if not answer.done():
                answer.set_exception(_gone())


def _gone() -> Refusal:
    return Refusal("PLUGIN_EXITED", "the plugin's process has ended; see the lines before this one on stderr")
