"""The service, which owns every tree that it starts until all of it is gone."""

import atexit
import os
from collections.abc import Mapping
from concurrent.futures import Future, wait

from dshrig.seams.basics import in_background
from dshrig.seams.subprocess import ProcessHandle, SpawnSpec
from dshrig_fakes.lines import NEWEST, line_of
from dshrig_fakes.subprocess_shim.environment import find_executable, overlaid, scrubbed
from dshrig_fakes.subprocess_shim.handle import Handle
from dshrig_fakes.subprocess_shim.launch import check


class SubprocessShim:
    def __init__(self, environment: Mapping[str, str] | None = None, *, release: str = NEWEST) -> None:
        """`environment` is the whole of the host's, and is this process's by default."""
        self._environment = os.environ if environment is None else environment
        self._line = line_of(release)
        self._live: set[Handle] = set()
        atexit.register(self._kill_all)

    def spawn(self, spec: SpawnSpec) -> ProcessHandle:
        check(spec, self._line)
        handle = Handle(spec, self._child_environment(spec.env), self._line)
        self._live.add(handle)
        handle.done.add_done_callback(
            lambda _: handle.wait_for_exit().add_done_callback(lambda _: self._live.discard(handle))
        )
        return handle

    def resolve_executable(self, command: str, env: Mapping[str, str] | None = None) -> Future[str]:
        environment = self._child_environment(env or {})
        return in_background(lambda: find_executable(command, environment))

    def dispose(self) -> None:
        """Terminates every tree, and returns when all are gone."""
        handles = self._live.copy()
        for handle in handles:
            handle.terminate()
        for handle in handles:
            wait([handle.done])
            handle.wait_for_exit().result()
        atexit.unregister(self._kill_all)

    def _child_environment(self, extra: Mapping[str, str | None]) -> dict[str, str]:
        return overlaid(scrubbed(self._environment), extra)

    def _kill_all(self) -> None:
        for handle in self._live.copy():
            if handle.tree:
                handle.tree.kill()
