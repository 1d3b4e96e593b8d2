"""Start a server and list what it offers, with the official client."""

import asyncio
import os
import sys
import tempfile
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, TextIO, cast

from mcp import ClientSession, StdioServerParameters, stdio_client
from mcp_types import PaginatedRequestParams

from dshrig.base.errors import DshrigError, Unavailable
from dshrig.reference.adapter.confinement import has_sandbox
from dshrig.reports.redaction import redact

_SECONDS = 60
_STDERR_LINES = 12


class PortFailed(DshrigError):
    """The plugin does not make a working server, or not a complete one."""

    exit_code = 1

    def __init__(self, sentence: str, details: Iterable[str] = ()) -> None:
        super().__init__(sentence)
        self.details = tuple(details)


@dataclass(frozen=True)
class Offer:
    tools: tuple[str, ...]
    prompts: tuple[str, ...]
    # The server's last lines on stderr, which tell what it has skipped.
    notes: tuple[str, ...] = ()


def server_options(*, sandbox: bool) -> list[str]:
    if sandbox and not has_sandbox():
        raise Unavailable(
            "The smoke test runs in a sandbox, which needs Linux with user namespaces or Landlock. "
            "Use a container, or pass --no-sandbox for a plugin that you trust."
        )
    return ["--sandbox"] if sandbox else []


def smoke(python_arguments: list[str], import_from: Path | None = None) -> Offer:
    # The adapter passes only the listed variables on to the plugin.
    env = dict(os.environ) | ({"PYTHONPATH": str(import_from)} if import_from else {})
    server = StdioServerParameters(command=sys.executable, args=["-P", *python_arguments], env=env)
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as stderr:
        try:
            tools, prompts = asyncio.run(asyncio.wait_for(_list(server, stderr), _SECONDS))
        except TimeoutError as error:
            raise PortFailed(f"The server did not answer within {_SECONDS} s.", _tail(stderr)) from error
        except ExceptionGroup as error:
            raise PortFailed(f"The server failed: {_cause(error)}.", _tail(stderr)) from error
        if not (tools or prompts):
            raise PortFailed("The server starts, but offers no tool and no prompt.", _tail(stderr))
        return Offer(tools, prompts, _tail(stderr))


async def _list(server: StdioServerParameters, stderr: IO[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    async with stdio_client(server, cast(TextIO, stderr)) as streams, ClientSession(*streams) as session:
        has_prompts = (await session.initialize()).capabilities.prompts is not None
        tools = await _names(session.list_tools, "tools")
        return tools, await _names(session.list_prompts, "prompts") if has_prompts else ()


async def _names(ask: Callable[..., Awaitable[Any]], field: str) -> tuple[str, ...]:
    pages = [await ask()]
    while cursor := pages[-1].next_cursor:
        pages.append(await ask(params=PaginatedRequestParams(cursor=cursor)))
    return tuple(sorted(item.name for page in pages for item in getattr(page, field)))


def _cause(error: BaseException) -> str:
    return _cause(error.exceptions[0]) if isinstance(error, ExceptionGroup) else redact(str(error))


def _tail(stderr: IO[str]) -> tuple[str, ...]:
    stderr.seek(0)
    return tuple(filter(str.strip, redact(stderr.read()).splitlines()))[-_STDERR_LINES:]
