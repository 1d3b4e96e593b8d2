"""A served tool call beside a direct MCP echo: `python -m benchmarks.serve [HOST]`."""

import asyncio
import os
import statistics
import sys
import time
from pathlib import Path

from mcp import Client, StdioServerParameters

from benchmarks.measure import show

CALLS, WARM_UP = 1000, 200
PLUGIN = Path(__file__).with_name("serve_echo")


def server(*arguments: str) -> StdioServerParameters:
    return StdioServerParameters(command=sys.executable, args=["-m", *arguments], env=dict(os.environ))


async def round_trip(client: Client) -> float:
    started = time.perf_counter()
    result = await client.call_tool("echo", {"text": "hello"})
    seconds = time.perf_counter() - started
    if result.structured_content != {"result": "hello"}:
        raise RuntimeError(f"The echo came back as {result}")
    return seconds


async def compare(host: str, mode: str) -> None:
    async with (
        Client(server("benchmarks.serve_direct"), mode=mode) as direct,
        Client(server("dshrig", "serve", str(PLUGIN), "--host", host), mode=mode) as served,
    ):
        # In turns, so that a change in load falls on both alike.
        pairs = [(await round_trip(direct), await round_trip(served)) for _ in range(WARM_UP + CALLS)]
        alone, through = (statistics.median(times) for times in zip(*pairs[WARM_UP:], strict=True))
        print(
            f"Protocol {served.protocol_version}: direct {alone * 1e3:.2f} ms, served {through * 1e3:.2f} ms"
        )
        show("What serving adds to a direct round trip", (through - alone) / alone, "x", at_most=2)


def main() -> None:
    for mode in ("legacy", "2026-07-28"):
        asyncio.run(compare(sys.argv[1] if sys.argv[1:] else "latest", mode))


if __name__ == "__main__":
    main()
