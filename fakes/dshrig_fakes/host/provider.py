"""The stand-in, put together. Every scope is a new host, which costs less than cleaning one."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Protocol

from dshrig.seams.basics import Disposer, Json, SeamMissing
from dshrig.seams.context import Context, Fiber
from dshrig.seams.provider import Scope
from dshrig.seams.subprocess import Subprocess
from dshrig.seams.tools import ApprovalAnswer, ApprovalRequest
from dshrig_fakes.host.agents import Agent, Approvals
from dshrig_fakes.host.context import PerCaller, StandInContext
from dshrig_fakes.host.jobs import JobTable, StandInJobs
from dshrig_fakes.host.kernel import Kernel, StandInFiber
from dshrig_fakes.host.shell_env import ShellEnvTable, StandInShellEnv
from dshrig_fakes.host.tools import StandInTools, ToolTable
from dshrig_fakes.lines import NEWEST, Line, line_of
from dshrig_fakes.subprocess_shim.service import SubprocessShim

NAME = "shim"
PROFILE = "dshrig"
CLOSE_SECONDS = 30


class DisposableSubprocess(Subprocess, Protocol):
    def dispose(self) -> object: ...


SubprocessFactory = Callable[[Mapping[str, str] | None], DisposableSubprocess]


class StandInScope:
    name = NAME

    def __init__(self, line: Line, subprocess: DisposableSubprocess, home: str, *, is_bare: bool) -> None:
        self._kernel = Kernel()
        self._approvals = Approvals(is_always_mounted=not is_bare)
        self._jobs = JobTable(line, controllers=[] if is_bare else ["tool-jobs"])
        services = {
            "tools": PerCaller(partial(StandInTools, ToolTable(line, self._approvals))),
            "subprocess": subprocess,
            "jobs": PerCaller(partial(StandInJobs, self._jobs)),
            "shellEnv": PerCaller(
                partial(StandInShellEnv, ShellEnvTable(line, home, None if is_bare else PROFILE))
            ),
        }

        def provide_services(fiber: StandInFiber) -> None:
            for name, service in services.items():
                fiber.provide(name, service)

        self._kernel.root.mount("host", (), provide_services)
        self._fiber = self._kernel.root.mount("scope", ("tools", "subprocess"), lambda _: None)
        self.ctx: Context = StandInContext(self._fiber)

    def agent(self) -> object:
        return Agent()

    def approvals(self, answer: Callable[[ApprovalRequest], ApprovalAnswer]) -> Disposer:
        return self._fiber.enlist(self._approvals.answerers, answer)

    def load(self, plugin: Path, config: Json = None) -> Fiber:
        raise SeamMissing(f"The stand-in runs no JavaScript, so it cannot load {plugin}. Use a real host.")

    def logs(self) -> list[str]:
        return list(self._kernel.log.lines)

    def close(self) -> None:
        self._fiber.dispose().result(CLOSE_SECONDS)
        self._kernel.turns.start(self._jobs.shut_down()).result(CLOSE_SECONDS)


class StandInProvider:
    name = NAME

    def __init__(self, subprocess_factory: SubprocessFactory | None = None, *, release: str = NEWEST) -> None:
        self._line = line_of(release)
        self._subprocess_factory = subprocess_factory or partial(SubprocessShim, release=release)

    def scope(self) -> AbstractContextManager[Scope]:
        return self._open(None, is_bare=False)

    def bare_scope(self, env: Mapping[str, str] | None = None) -> AbstractContextManager[Scope]:
        return self._open({**os.environ, **env} if env else None, is_bare=True)

    def close(self) -> None:
        """Nothing outlives a scope."""

    @contextmanager
    def _open(self, environment: Mapping[str, str] | None, *, is_bare: bool) -> Iterator[Scope]:
        home = (environment or os.environ).get("DSH_HOME") or str(Path.home() / ".dsh")
        subprocess = self._subprocess_factory(environment)
        scope = StandInScope(self._line, subprocess, home, is_bare=is_bare)
        try:
            yield scope
        finally:
            try:
                scope.close()
            finally:
                subprocess.dispose()
