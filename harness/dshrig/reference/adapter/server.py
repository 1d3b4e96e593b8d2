"""The MCP side: the official SDK's server, with each request handed to the minimal host."""

import asyncio
import os
from typing import Any

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import (
    InMemorySubscriptionBus,
    ListenHandler,
    PromptsListChanged,
    ToolsListChanged,
)
from mcp.shared.exceptions import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from dshrig.base.errors import InputError
from dshrig.reference.adapter.client_requests import ClientRequests
from dshrig.reference.adapter.lines import LineTooLong, read_lines
from dshrig.reference.adapter.link import Json, Link, Refusal
from dshrig.reference.adapter.served_plugin import ServedPlugin

MAX_LINE_BYTES = 32 * 2**20
_HOST_SERVICES, _HOST_SERVICES_VERSION = "io.artec.clat/hostServices", "0.1.0"

Context = ServerRequestContext[Any]


class _RunChanged(types.NotificationParams):
    context: Json | None


class PluginServer:
    def __init__(self, served: ServedPlugin, link: Link) -> None:
        self._link = link
        self._client_requests = ClientRequests(link)
        self._subscriptions = InMemorySubscriptionBus()
        self._announcements: set[asyncio.Task[None]] = set()
        self._server = Server(
            served.name,
            version=served.version,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_list_prompts=self._list_prompts,
            on_get_prompt=self._get_prompt,
            on_subscriptions_listen=ListenHandler(self._subscriptions),
        )
        self._server.add_notification_handler("io.artec.clat/context/changed", _RunChanged, self._run_changed)
        self._server.add_notification_handler(
            "notifications/initialized", types.NotificationParams, self._initialized
        )

    async def run(self) -> None:
        """Returns at the end of stdin."""
        options = self._server.create_initialization_options(
            NotificationOptions(prompts_changed=True, tools_changed=True),
            {_HOST_SERVICES: {"version": _HOST_SERVICES_VERSION}},
        )
        # The SDK only iterates over it.
        stdin: Any = read_lines(os.dup(0), MAX_LINE_BYTES)
        try:
            async with stdio_server(stdin) as (incoming, outgoing):
                await self._server.run(incoming, outgoing, options)
        except ExceptionGroup as errors:
            if not errors.subgroup(LineTooLong):
                raise
            # Its id is not known, so a client would wait for ever if the server went on.
            raise InputError(
                f"The client sent a message past the limit of {MAX_LINE_BYTES // 2**20} MiB, "
                "so the server stops. Pass large data as a file."
            ) from None

    def on_host_message(self, message: Json) -> None:
        if message["method"] == "cancel":
            self._client_requests.withdraw(message["params"]["id"])
        elif message["method"] == "changed":
            task = asyncio.create_task(self._announce(message["params"]["list"] == "tools"))
            self._announcements.add(task)
            task.add_done_callback(self._announcements.discard)
        else:
            self._client_requests.begin(message)

    async def _announce(self, is_tools: bool) -> None:
        if session := self._client_requests.session:
            await (session.send_tool_list_changed() if is_tools else session.send_prompt_list_changed())
        else:
            await self._subscriptions.publish(ToolsListChanged() if is_tools else PromptsListChanged())

    def _meet(self, ctx: Context) -> Json:
        """What the client can do for the plugin. A newer client says so with every request."""
        takes_requests = ctx.protocol_version not in MODERN_PROTOCOL_VERSIONS
        if takes_requests:
            self._client_requests.session = ctx.session
        offer = ctx.session.client_capabilities or types.ClientCapabilities()
        services = ((offer.experimental or {}) | (offer.extensions or {})).get(_HOST_SERVICES, {})
        asking = offer.elicitation
        return {
            "sampling": offer.sampling is not None,
            "elicitation": asking is not None and (asking.form is not None or asking.url is None),
            "hostServices": takes_requests and services.get("version") == _HOST_SERVICES_VERSION,
        }

    async def _initialized(self, ctx: Context, _: object) -> None:
        self._link.send({"method": "client", "params": {"client": self._meet(ctx)}})

    async def _run_changed(self, _: Context, params: _RunChanged) -> None:
        self._link.send({"method": "run", "params": {"context": params.context}})

    async def _ask(self, ctx: Context, params: Json) -> Json:
        try:
            return await self._link.ask(ctx.method, params | {"client": self._meet(ctx)})
        except Refusal as refusal:
            code = types.INVALID_PARAMS if refusal.code == "UNKNOWN_PROMPT" else types.INTERNAL_ERROR
            raise MCPError(code, f"{refusal} [{refusal.code}]") from refusal

    async def _list_tools(self, ctx: Context, _: object) -> types.ListToolsResult:
        return types.ListToolsResult.model_validate(await self._ask(ctx, {}))

    async def _list_prompts(self, ctx: Context, _: object) -> types.ListPromptsResult:
        return types.ListPromptsResult.model_validate(await self._ask(ctx, {}))

    async def _get_prompt(self, ctx: Context, params: types.GetPromptRequestParams) -> types.GetPromptResult:
        order = {"name": params.name, "arguments": params.arguments or {}}
        return types.GetPromptResult.model_validate(await self._ask(ctx, order))

    async def _call_tool(
        self, ctx: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        order = {"name": params.name, "arguments": params.arguments or {}, "client": self._meet(ctx)}
        try:
            if self._client_requests.session:
                result = await self._link.ask("tools/call", order)
            else:
                result = await self._client_requests.call_in_rounds(params, order)
        except Refusal as refusal:
            text = types.TextContent(type="text", text=f"Error: {refusal} [{refusal.code}]")
            return types.CallToolResult(content=[text], is_error=True)
        if "inputRequests" in result:
            return types.InputRequiredResult.model_validate(result)
        return types.CallToolResult.model_validate(result)
