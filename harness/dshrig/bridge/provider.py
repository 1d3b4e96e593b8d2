"""The seams of a real DSH."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from threading import Lock

from dshrig.bridge.running_host import Profile, RunningHost, seam_packages
from dshrig.bridge.scope import RealScope
from dshrig.hosts.host import Host
from dshrig.seams.basics import SeamError
from dshrig.seams.provider import Scope
from dshrig.trial.confinement import Reach

# A host keeps each agent and each signal of Python's, so only a new host frees them.
_SCOPES_PER_HOST = 2000


class RealProvider:
    """Boots the host when it is first needed, and again after it has died or hung.

    A host has hung when a call, or the closing of a scope, takes more than `answer_seconds`.
    With a `reach` it is confined as a trial is, and may use that besides.
    With `renews`, a host in which a plugin was loaded or driven is replaced, home and all, once its scopes
    have closed.
    """

    def __init__(
        self,
        host: Host,
        answer_seconds: float = 30,
        reach: Reach | None = None,
        *,
        renews: bool = False,
        profile: Profile | None = None,
    ) -> None:
        self._host = host
        self._answer_seconds = answer_seconds
        self._reach = reach
        self._renews = renews
        self._profile = profile or Profile()
        self._lock = Lock()
        self._running: RunningHost | None = None
        self._is_used = False
        self._spare: RunningHost | None = None
        self._open_scopes: set[RealScope] = set()
        self._scopes_served = 0

    @property
    def name(self) -> str:
        return self._host.version

    @property
    def pid(self) -> int:
        """Of the host's process."""
        return (self._running or self._healthy_host()).pid

    def scope(self) -> AbstractContextManager[Scope]:
        return self._scope(is_bare=False, env={})

    def bare_scope(self, env: Mapping[str, str] | None = None) -> AbstractContextManager[Scope]:
        return self._scope(is_bare=True, env=env or {})

    def close(self) -> None:
        hosts, self._running, self._spare = (self._running, self._spare), None, None
        with ExitStack() as stack:
            for host in filter(None, hosts):
                stack.callback(host.close)

    @contextmanager
    def _scope(self, *, is_bare: bool, env: Mapping[str, str]) -> Iterator[Scope]:
        running = self._healthy_host()
        root = running.peer.request("newRoot") if is_bare else running.root
        scope = RealScope(self._host, running.peer, self._answer_seconds, running.readable)
        self._open_scopes.add(scope)
        self._scopes_served += 1
        try:
            scope.open(root, seam_packages(self._host) if is_bare else [], env)
            yield scope
        finally:
            self._open_scopes.discard(scope)
            self._is_used |= self._renews and scope.is_used
            scope.close()

    def _healthy_host(self) -> RunningHost:
        with self._lock:
            is_spent = self._is_used or self._scopes_served >= _SCOPES_PER_HOST
            if self._running and (self._open_scopes or not is_spent):
                with suppress(SeamError):
                    self._running.peer.request("ping")
                    return self._running
            old, self._running = self._running, None
            if old:
                old.close()
            self._running, self._spare = self._spare or self._start(), None
            try:
                # Where one test has used up a host, the next will most likely too.
                self._spare = self._start() if self._is_used else None
                self._running.connect()
            except BaseException:
                self.close()
                raise
            self._scopes_served, self._is_used = 0, False
            return self._running

    def _start(self) -> RunningHost:
        return RunningHost(self._host, self._answer_seconds, self._reach, self._profile)
