"""How values cross the bridge. Data is copied; all else is a `[tag, ...]` that keeps its identity."""

import json
import math
from base64 import b64decode, b64encode
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from dshrig.bridge.futures import HostFuture
from dshrig.bridge.references import Borrowed, Lent
from dshrig.bridge.remote import Remote, Request
from dshrig.seams.basics import AbortSignal, Json, SeamError, in_background

# It is imported where it is needed: a bundle's start would wait for it.
if TYPE_CHECKING:
    import asyncio

# None is `undefined` as an argument or a result, and `null` inside data. These two say otherwise.
UNDEFINED = object()
NULL = object()


@dataclass(frozen=True)
class Same:
    """Data of which the host gets a copy, and which comes back as the original."""

    value: object


def present(**members: object) -> dict[str, object]:
    """A JavaScript object without the members that are None."""
    return {name: value for name, value in members.items() if value is not None}


def or_null(value: Json) -> Json:
    return NULL if value is None else value


class Values:
    """`tell` is a request that does not wait for its reply."""

    def __init__(self, request: Request, tell: Request, promise: Callable[[int], HostFuture[Any]]) -> None:
        self._request = request
        self._tell = tell
        self._promise = promise
        self.lent = Lent()
        self.borrowed = Borrowed()

    def encode(self, value: object) -> Json:
        return self._encode(UNDEFINED if value is None else value, ())

    def _encode(self, value: object, parents: tuple[int, ...]) -> Json:
        if value is UNDEFINED:
            return ["undefined"]
        if value is NULL:
            return None
        if (number := self.borrowed.number_of(value)) is not None:
            return ["javascript", number]
        match value:
            case float() if not math.isfinite(value):
                return ["number", json.dumps(value)]
            case None | str() | int() | float():
                return value
            case bytes() | bytearray():
                return ["bytes", b64encode(value).decode("ascii")]
            case Remote():
                if value._request != self._request:
                    raise SeamError(f"{value!r} belongs to another host. Get it anew from this scope.")
                return ["javascript", value._number]
            case Same(Mapping() | list() | tuple() as data):
                self.lent.lend(data)
                return ["data", id(data), self.encode(data)]
            case Same(other):
                return self.encode(other)
            case Mapping() | list() | tuple() if id(value) in parents:
                raise SeamError("Data that contains itself cannot be sent to the host. Wrap it in an object.")
            case Mapping():
                return {str(key): self._encode(item, (*parents, id(value))) for key, item in value.items()}
            case list() | tuple():
                return ["list", [self._encode(item, (*parents, id(value))) for item in value]]
        return self._refer_to(value)

    def _refer_to(self, value: object) -> Json:
        if isinstance(value, Coroutine):
            import asyncio

            value = in_background(partial(asyncio.run, value))
        key, is_new = id(value), self.lent.lend(value)
        match value:
            case Future():
                value.add_done_callback(self._settle)
                return ["promise", key]
            case AbortSignal():
                if is_new:
                    value.on_abort(partial(self._abort, value))
                return ["signal", key]
            case BaseException():
                code = value.code if isinstance(value, SeamError) else None
                return ["error", key, str(value), code]
            case Generator():
                return ["iterator", key, self.encode(partial(_step, value))]
            case AsyncGenerator():
                import asyncio

                step = partial(_async_step, value, asyncio.Runner())
                return ["asyncIterator", key, self.encode(partial(in_background, step))]
        if callable(value):
            return ["function", key]
        return ["object", key, self.encode(lambda name: getattr(value, name, None))]

    def _settle(self, future: Future[Any]) -> None:
        try:
            self._tell("resolve", id(future), future.result())
        except BaseException as error:
            self._tell("reject", id(future), error)

    def _abort(self, signal: AbortSignal) -> None:
        # A host that has gone has nothing left to abort.
        with suppress(SeamError):
            self._request("abort", id(signal), signal.reason)

    def decode(self, wire: Json) -> Any:
        match wire:
            case dict():
                return {key: self.decode(item) for key, item in wire.items()}
            case ["list", items]:
                return [self.decode(item) for item in items]
            case ["number", text]:
                return float(text)
            case ["bigint", text]:
                return int(text)
            case ["bytes", text]:
                return b64decode(text)
            case ["python", key]:
                return self.lent[key]
            case [tag, number, *parts]:
                named = self._promise(number) if tag == "promise" else None
                value = self.borrowed.get(number) or named or self._counterpart(tag, number, parts)
                self.borrowed.borrow(number, value)
                return value
        return wire

    def decode_thrown(self, wire: Json) -> BaseException:
        thrown = self.decode(wire)
        return thrown if isinstance(thrown, BaseException) else SeamError(str(thrown))

    def _counterpart(self, tag: str, number: int, parts: list[Json]) -> object:
        if tag == "error":
            message, code, origin = parts
            error = SeamError(message, code)
            if origin:
                # Not a note, which `pytest.raises` would match as part of the message.
                error.__cause__ = SeamError("Thrown at {file}:{line}".format(**origin))
            return error
        if tag == "signal":
            signal = AbortSignal()
            is_aborted, reason = parts
            if is_aborted:
                signal.abort(reason)
            else:
                self._tell("followSignal", Remote(self._request, number), signal.abort)
            return signal
        return Remote(self._request, number, is_function=tag == "function")


def _step(generator: Generator[object, None, object]) -> dict[str, object]:
    try:
        return present(done=False, value=next(generator))
    except StopIteration as end:
        return present(done=True, value=end.value)


def _async_step(generator: AsyncGenerator[object, None], runner: "asyncio.Runner") -> dict[str, object]:
    async def advance() -> object:
        return await anext(generator)

    try:
        return present(done=False, value=runner.run(advance()))
    except BaseException as end:
        runner.close()
        if isinstance(end, StopAsyncIteration):
            return {"done": True}
        raise
