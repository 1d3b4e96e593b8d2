"""What the plugin asks of the client: sampling, elicitation and CLAT's host services.

Up to protocol 2025-11-25 the server sends a request. From 2026-07-28 it may not: it answers the tool call
with `input_required`, and the client repeats the call with the answers. Meanwhile the tool stays suspended,
so that it runs once.
"""

import asyncio
import secrets
from dataclasses import dataclass, field
from typing import Any

import mcp_types as types
from mcp.server.session import ServerSession
from mcp.shared.exceptions import MCPError
from pydantic import RootModel, ValidationError

from dshrig.reference.adapter.link import Json, Link, Refusal

# A client that never comes back sends no cancellation either.
_SUSPENDED_SECONDS = 3600


@dataclass
class _Call:
    name: str
    answer: asyncio.Future[Json]
    unanswered: dict[str, Json] = field(default_factory=dict)
    changed: asyncio.Event = field(default_factory=asyncio.Event)


class ClientRequests:
    def __init__(self, link: Link) -> None:
        self._link = link
        # Set for a client that takes requests.
        self.session: ServerSession | None = None
        self._sent: dict[int, asyncio.Task[None]] = {}
        self._calls: dict[int, _Call] = {}
        self._suspended: dict[str, tuple[_Call, asyncio.TimerHandle]] = {}

    def begin(self, asked: Json) -> None:
        number, request = asked["id"], {"method": asked["method"], "params": asked["params"]}
        if self.session:
            self._sent[number] = asyncio.create_task(self._send(self.session, number, request))
            self._sent[number].add_done_callback(lambda _: self._sent.pop(number))
        elif call := self._calls.get(asked.get("call", 0)):
            call.unanswered[str(number)] = request
            call.changed.set()
        else:
            self._fail(number, "NO_ACTIVE_CALL", "this client can be asked only during a tool call")

    def withdraw(self, number: int) -> None:
        if task := self._sent.get(number):
            task.cancel()
        for call in self._calls.values():
            call.unanswered.pop(str(number), None)

    async def call_in_rounds(self, params: types.CallToolRequestParams, order: Json) -> Json:
        """The tool's result, or the `input_required` one that stands in for it until the next round."""
        call = self._resume(params) if params.request_state else self._start(order)
        try:
            while not (call.answer.done() or call.unanswered):
                call.changed.clear()
                await call.changed.wait()
        except asyncio.CancelledError:
            call.answer.cancel()
            raise
        if call.answer.done():
            return call.answer.result()
        state = secrets.token_urlsafe()
        expiry = asyncio.get_running_loop().call_later(
            _SUSPENDED_SECONDS, lambda: self._suspended.pop(state)[0].answer.cancel()
        )
        self._suspended[state] = call, expiry
        return {"resultType": "input_required", "inputRequests": dict(call.unanswered), "requestState": state}

    def _start(self, order: Json) -> _Call:
        number, answer = self._link.request("tools/call", order)
        self._calls[number] = _Call(order["name"], answer)
        answer.add_done_callback(lambda _: self._finish(number))
        return self._calls[number]

    def _finish(self, number: int) -> None:
        call = self._calls.pop(number)
        for key in call.unanswered:
            self._fail(int(key), "NO_ACTIVE_CALL", "the tool call ended before the client had answered")
        call.unanswered.clear()
        call.changed.set()

    def _resume(self, params: types.CallToolRequestParams) -> _Call:
        state = params.request_state or ""
        if state not in self._suspended or self._suspended[state][0].name != params.name:
            raise MCPError(
                types.INVALID_PARAMS, "The requestState is unknown or used up. Call the tool anew."
            )
        call, expiry = self._suspended.pop(state)
        expiry.cancel()
        for key, response in (params.input_responses or {}).items():
            if call.unanswered.pop(key, None):
                result = response.model_dump(by_alias=True, mode="json", exclude_none=True)
                self._link.send({"id": int(key), "result": result})
        return call

    async def _send(self, session: ServerSession, number: int, request: Json) -> None:
        # The SDK's union of requests is closed, and CLAT's are not in it.
        untyped: Any = types.Request[Json, str](**request)
        try:
            result = await session.send_request(untyped, RootModel[Any])
            self._link.send({"id": number, "result": result.root})
        except MCPError as error:
            self._fail(number, "CLIENT_ERROR", error.message)
        except (ValidationError, Refusal):
            self._fail(number, "BAD_RESPONSE", f"the client's answer to {request['method']} is malformed")

    def _fail(self, number: int, code: str, message: str) -> None:
        self._link.send({"id": number, "error": {"code": code, "message": message}})
