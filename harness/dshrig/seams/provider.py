"""A running host, as a test sees it."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from dshrig.seams.basics import Disposer, Json
from dshrig.seams.context import Context, Fiber
from dshrig.seams.tools import ApprovalAnswer, ApprovalRequest


class Scope(Protocol):
    """One test's share of a host. All that is mounted or registered through it goes when it closes."""

    @property
    def name(self) -> str:
        """`shim`, whichever release it follows, or the version of DSH."""

    @property
    def ctx(self) -> Context:
        """Of a plugin that injects `tools` and `subprocess`."""

    def agent(self) -> object:
        """A new agent with a session of its own, to own jobs and route approvals."""

    def approvals(self, answer: Callable[[ApprovalRequest], ApprovalAnswer]) -> Disposer:
        """Stand in for the person who is asked."""

    def load(self, plugin: Path, config: Json = None) -> Fiber:
        """Mount a JavaScript plugin from its folder. The stand-in raises SeamMissing."""

    def logs(self) -> list[str]:
        """The warnings and errors logged since the scope opened."""


class Provider(Protocol):
    @property
    def name(self) -> str: ...
    def scope(self) -> AbstractContextManager[Scope]:
        """In the running host, among its own plugins."""

    def bare_scope(self, env: Mapping[str, str] | None = None) -> AbstractContextManager[Scope]:
        """On new instances of the host's tools, subprocess, jobs and shellEnv services, and nothing else.

        There is no job controller and no approval service until the test adds one. Closing it disposes the
        services. `env` is laid over the host's environment while it is open.
        """

    def close(self) -> None: ...
