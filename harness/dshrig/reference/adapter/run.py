"""One life of the server: start the minimal host under the supervisor, serve, and leave nothing behind."""

import asyncio
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from dshrig.base.errors import InputError, Unavailable
from dshrig.process.tree import ProcessTree
from dshrig.reference.adapter import confinement
from dshrig.reference.adapter.link import Json, Link, Refusal
from dshrig.reference.adapter.served_plugin import ServedPlugin
from dshrig.reference.wolfram import supervisor

_LAUNCHER = Path(__file__).resolve().with_name("host") / "launch.mjs"
_GRACE_MS = 1500
_SUPERVISOR_EXIT_SECONDS = 5
# The host gives apply() less, and names the row. This is for a plugin that blocks the host.
_START_SECONDS = 30


def serve(
    folder: Path, served: ServedPlugin, temp: Path, *, project: Path | None = None, sandbox: bool = False
) -> None:
    """Serve `folder` until stdin ends or a signal arrives. `temp` is an empty, private folder."""
    if project and not project.is_dir():
        raise InputError(f"The project {project} is no folder. Check the path.")
    folder, temp, project = folder.resolve(), temp.resolve(), project and project.resolve()
    home = temp / "home"
    home.mkdir()
    working_folder = project or (home if sandbox else Path.cwd())
    supervise = ["-m", supervisor.__name__, f"--grace-ms={_GRACE_MS}", f"--state-dir={temp / 'state'}"]
    with ProcessTree(
        [sys.executable, *supervise, "--", confinement.NODE, _LAUNCHER, working_folder],
        # From here, Python finds this very copy of the supervisor.
        cwd=confinement.PACKAGE.parent,
        env=confinement.environment(served, home if sandbox else None),
        jail=confinement.jail(folder, (temp, project) if project else (temp,)) if sandbox else None,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=None,
    ) as tree:
        to_host, from_host = tree.process.stdin, tree.process.stdout
        assert to_host
        assert from_host
        orders = {
            "folder": str(folder),
            "kit": msgspec.to_builtins(served),
            "project": project and str(project),
        }
        try:
            asyncio.run(_until_stopped(served, Link(to_host, from_host), orders))
        finally:
            # The plugin's disposers run now, and a further signal must not cut them short.
            for number in _stop_signals():
                signal.signal(number, signal.SIG_IGN)
            with suppress(OSError):
                to_host.close()
            with suppress(subprocess.TimeoutExpired):
                tree.process.wait(_SUPERVISOR_EXIT_SECONDS)


async def _until_stopped(served: ServedPlugin, link: Link, orders: Json) -> None:
    session = asyncio.create_task(_serve(served, link, orders))
    _on_stop_signal(session.cancel)
    with suppress(asyncio.CancelledError):
        await session


async def _serve(served: ServedPlugin, link: Link, orders: Json) -> None:
    _, started = link.request("start", orders)
    # The SDK takes longer to import than the host takes to start, so the two overlap.
    from dshrig.reference.adapter.server import PluginServer

    server = PluginServer(served, link)
    host = asyncio.create_task(link.listen(server.on_host_message))
    verdict = f"dshrig's MCP adapter, with the packages of DSH {served.host}, cannot serve {served.name}"
    try:
        await asyncio.wait_for(started, _START_SECONDS)
    except Refusal as refusal:
        raise Unavailable(f"{verdict}: {refusal} [{refusal.code}]") from refusal
    except TimeoutError as error:
        raise Unavailable(
            f"{verdict}: it has blocked the adapter for {_START_SECONDS} s [START_TIMEOUT]"
        ) from error
    client = asyncio.create_task(server.run())
    await asyncio.wait([host, client], return_when=asyncio.FIRST_COMPLETED)
    if client.done():
        return client.result()
    # Lets the calls that have just failed be answered.
    await asyncio.wait([client], timeout=0.2)
    host.result()
    raise Unavailable(f"The process of {served.name} has ended, so the server stops [PLUGIN_EXITED]")


def _stop_signals() -> list[signal.Signals]:
    if sys.platform == "win32":
        return [signal.SIGINT, signal.SIGTERM, signal.SIGBREAK]
    return [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]


def _on_stop_signal(stop: Callable[[], object]) -> None:
    loop = asyncio.get_running_loop()
    for number in _stop_signals():
        if sys.platform == "win32":
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop))
        else:
            loop.add_signal_handler(number, stop)
