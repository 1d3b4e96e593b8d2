"""Mounted plugins and the services between them."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import TypeVar

from dshrig.seams.basics import Disposer, SeamError
from dshrig.seams.context import Effect, FiberState
from dshrig_fakes.host.effects import OwnedEffect, gather_disposers, run_disposer
from dshrig_fakes.host.events import Events
from dshrig_fakes.host.log import Log
from dshrig_fakes.host.turns import Steps, Turns, failures_of

Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class Service:
    value: object
    provider: "StandInFiber"


class Kernel:
    def __init__(self) -> None:
        self.turns = Turns()
        self.log = Log()
        self.events = Events(self.turns)
        self.services: dict[str, Service] = {}
        self.fibers: list[StandInFiber] = []
        self.root = StandInFiber(self, None, "root", (), lambda _: None)
        self.root.state = "active"

    def available(self, name: str) -> Service | None:
        service = self.services.get(name)
        return service if service and service.provider.state == "active" else None

    def refresh_users_of(self, name: str) -> list["StandInFiber"]:
        users = [fiber for fiber in self.fibers if name in fiber.needs]
        for fiber in users:
            fiber.refresh()
        return users


class StandInFiber:
    """One mounting of a plugin. It runs while all the services it needs are available."""

    def __init__(
        self,
        kernel: Kernel,
        parent: "StandInFiber | None",
        name: str,
        needs: Sequence[str],
        apply: Callable[["StandInFiber"], Effect],
    ) -> None:
        self.kernel = kernel
        self.name = name
        self.needs = needs
        self.state: FiberState = "pending"
        self._parent = parent
        self._apply = apply
        self._owned: dict[Disposer, None] = {}
        self._readable: dict[str, Service] = {}
        # The services that it should run on, or None if it should not run.
        self._wanted: dict[str, Service] | None = None
        self._changing: Future[None] | None = None
        self._error: BaseException | None = None
        self._is_disposed = False
        self._unmount: Disposer = lambda: None

    def mount(
        self, name: str | None, needs: Sequence[str], apply: Callable[["StandInFiber"], Effect]
    ) -> "StandInFiber":
        child = StandInFiber(self.kernel, self, name or self.name, needs, apply)
        with self.kernel.turns:
            child._unmount = self.effect(lambda: child._remove)
            self.kernel.fibers.append(child)
            child.refresh()
        return child

    def effect(self, setup: Callable[[], Effect]) -> Disposer:
        with self.kernel.turns:
            if self._is_disposed or self.state == "unloading":
                raise SeamError("cannot create effect on inactive context", "INACTIVE_EFFECT")
            effect = OwnedEffect(self.kernel.turns, self.kernel.log, self._owned)
            effect.set_up(setup)
            return effect

    def enlist(self, items: list[Item], item: Item) -> Disposer:
        """An effect that keeps it in the list."""

        def add() -> Disposer:
            items.append(item)
            return lambda: items.remove(item)

        return self.effect(add)

    def provide(self, name: str, value: object) -> Disposer:
        kernel = self.kernel

        def publish() -> Disposer:
            if taken := kernel.services.get(name):
                raise SeamError(f'service "{name}" has been registered at <{taken.provider.name}>')
            kernel.services[name] = self._readable[name] = Service(value, self)
            if self.state == "active":
                kernel.refresh_users_of(name)
            return lambda: kernel.turns.start(withdraw())

        def withdraw() -> Steps[None]:
            del kernel.services[name]
            yield from failures_of([user.settled() for user in kernel.refresh_users_of(name)])
            self._readable.pop(name, None)

        return self.effect(publish)

    def injected(self, name: str) -> object:
        """What this plugin, or one that it is mounted in, injects or provides."""
        if service := self._readable.get(name):
            return service.value
        if name in self.needs:
            raise SeamError(f'cannot get required service "{name}" in inactive context')
        if self._parent is None:
            raise SeamError(f'cannot get property "{name}" without inject')
        return self._parent.injected(name)

    def settled(self) -> Future[None]:
        def wait() -> Steps[None]:
            while self._changing:
                yield self._changing
            if self._error:
                raise self._error

        return self.kernel.turns.start(wait())

    def dispose(self) -> Future[None]:
        def wait() -> Steps[None]:
            yield self._unmount()

        return self.kernel.turns.start(wait())

    def refresh(self) -> None:
        found = {name: service for name in self.needs if (service := self.kernel.available(name))}
        wanted = found if found.keys() == set(self.needs) else None
        if wanted != self._wanted:
            self._wanted = wanted
            self._change(self._load if self.state in ("pending", "failed") else self._unload)

    def _remove(self) -> Future[None]:
        self._is_disposed = True
        self._wanted = None
        self.kernel.fibers.remove(self)
        return self._change(self._unload)

    def _change(self, first: Callable[[], Steps[None]]) -> Future[None]:
        """A change that is under way looks at `_wanted` again when it ends, so none is begun beside it."""
        if self._changing:
            return self._changing
        changing = self._changing = Future()
        self.kernel.turns.start(first()).add_done_callback(lambda _: changing.set_result(None))
        return changing

    def _load(self) -> Steps[None]:
        services = self._wanted
        self._readable = dict(services or {})
        self._enter("loading")
        yield None
        try:
            if self._wanted == services:
                yield gather_disposers(
                    self.kernel.turns,
                    self._apply(self),
                    self._owned.setdefault,
                    lambda: self._wanted == services,
                )
                self._error = None
        except BaseException as error:
            self.kernel.log.error(str(error))
            self._error = error
            self._wanted = None
        if self._wanted == services:
            self._rest("active")
        else:
            yield from self._unload()

    def _unload(self) -> Steps[None]:
        undoing = [self.kernel.turns.start(self._undo(disposer)) for disposer in self._take_disposers()]
        self._enter("unloading")
        yield None
        yield from failures_of(undoing)
        self._readable = {}
        if self._wanted is not None:
            yield from self._load()
        else:
            self._rest("disposed" if self._is_disposed else "failed" if self._error else "pending")

    def _take_disposers(self) -> list[Disposer]:
        disposers = list(reversed(self._owned))
        self._owned.clear()
        return disposers

    def _undo(self, disposer: Disposer) -> Steps[None]:
        yield None
        try:
            yield run_disposer(disposer)
        except Exception as error:
            self.kernel.log.error(str(error))

    def _rest(self, state: FiberState) -> None:
        self._changing = None
        self._enter(state)

    def _enter(self, state: FiberState) -> None:
        affects_services = "active" in (self.state, state)
        self.state = state
        if affects_services:
            for name, service in list(self.kernel.services.items()):
                if service.provider is self:
                    self.kernel.refresh_users_of(name)
