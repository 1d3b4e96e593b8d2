"""One test's share of a real host."""

import warnings
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from typing import Any

from dshrig.base.errors import InputError
from dshrig.bridge.context import ImportedPlugin, RealContext, RealFiber, Shared
from dshrig.bridge.peer import Peer
from dshrig.bridge.remote import Remote, invoke
from dshrig.hosts.host import Host
from dshrig.inputs.manifest import read_manifest
from dshrig.javascript.resolve import package_file
from dshrig.seams.basics import Disposer, Json, SeamError, SeamMissing
from dshrig.seams.context import Context, Fiber
from dshrig.seams.subprocess import ProcessHandle
from dshrig.seams.tools import ApprovalAnswer, ApprovalRequest

# A process that outlasts this is still killed by the host, when its own grace is over.
_PROCESS_EXIT_SECONDS = 2


class RealScope:
    ctx: Context

    def __init__(self, host: Host, peer: Peer, answer_seconds: float, readable: list[Path] | None) -> None:
        self.name = host.version
        # Whether a plugin's code or a conversation may have left something that closing does not undo.
        self.is_used = False
        self._starting: list[tuple[Path, RealFiber]] = []
        self._drivers: Remote | None = None
        self._readable = readable
        self._peer = peer
        self._answer_seconds = answer_seconds
        self._host = host
        self._processes: list[ProcessHandle] = []
        self._shared = Shared(peer.request, self._import_plugin, self._processes.append)
        self._scope: Remote = peer.request("newScope")

    def open(self, root: Remote, packages: list[str], env: Mapping[str, str]) -> None:
        self._root = root
        self._finish("opening a scope", invoke(self._scope, "open", root, packages, env))
        self.ctx = RealContext(self._scope["ctx"], self._shared)

    def close(self) -> None:
        try:
            closing = invoke(self._scope, "close")
        except SeamError as failure:
            # Not an error, since the test may have ended the host on purpose.
            warnings.warn(str(failure), RuntimeWarning, stacklevel=1)
            return
        self._finish("closing a scope, as a plugin, a disposer or a job never finished", closing)
        with suppress(SeamError):
            for process in self._processes:
                process.terminate()
            wait([process.wait_for_exit() for process in self._processes], _PROCESS_EXIT_SECONDS)

    def agent(self) -> object:
        return self._finish("creating an agent", invoke(self._scope, "agent"))

    def approvals(self, answer: Callable[[ApprovalRequest], ApprovalAnswer]) -> Disposer:
        disposer: Disposer = invoke(
            self._scope, "approvals", lambda tool, reason: answer(ApprovalRequest(tool, reason))
        )
        return disposer

    def load(self, plugin: Path, config: Json = None) -> Fiber:
        folder = plugin.resolve()
        if not (folder / "package.json").is_file():
            raise InputError(f"{plugin} has no package.json. Name the folder of a plugin.")
        entry = package_file(folder, read_manifest(folder))
        if entry is None or not entry.is_file():
            raise InputError(f"The entry file that {plugin}/package.json names is missing. Build the plugin.")
        if self._readable is not None and not any(map(entry.is_relative_to, self._readable)):
            raise InputError(
                f"{plugin} is out of the host's reach. Keep it in the project or in tmp_path, "
                "or pass --dsh-no-sandbox."
            )
        self.is_used = True
        importing = self._peer.request("importOutside", str(folder), str(entry))
        mount = self._finish(f"importing {plugin}", importing)
        fiber = RealFiber(mount(self._scope["ctx"], config))
        self._starting.append((plugin, fiber))
        return fiber

    def drivers(self) -> Remote:
        """Those of `node/drivers.mjs`, once the loaded plugins have started."""
        if not self._host.runs_profiles:
            raise SeamMissing(
                f"This build of DSH {self.name} runs no profiles, so nothing can be driven on it."
            )
        self._await_plugins()
        self.is_used = True
        self._drivers = self._drivers or self._peer.request("newDrivers", self._root)
        return self._drivers

    def logs(self) -> list[str]:
        return list(self._scope["logs"])

    def _import_plugin(self, package: str) -> ImportedPlugin:
        if not any(f"{package}/".startswith(f"{name}/") for name in self._host.packages):
            raise SeamMissing(f"DSH {self.name} does not ship {package}")
        return ImportedPlugin(*self._peer.request("describePlugin", package))

    def _await_plugins(self) -> None:
        """A turn would pass without a plugin that never started."""
        starting, self._starting = self._starting, []
        # The start of one may set another going.
        while busy := [fiber for _, fiber in starting if fiber.state in ("loading", "failed")]:
            self._finish("starting a plugin", busy[0].settled())
        for plugin, fiber in starting:
            if missing := fiber.missing_services:
                raise SeamError(f"{plugin} has not started: nothing provides {', '.join(missing)}.")

    def _finish(self, doing: str, work: Future[Any]) -> Any:
        try:
            return work.result(self._answer_seconds)
        except TimeoutError:
            raise SeamError(self._peer.fail(f"took over {self._answer_seconds:g} s {doing}")) from None
