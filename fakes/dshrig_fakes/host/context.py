"""`ctx`, as one plugin sees it."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, cast

from dshrig.seams.basics import Disposer, Json, SeamError, SeamMissing
from dshrig.seams.context import Context, Effect, Fiber, HostPlugin, Listener, Plugin
from dshrig.seams.jobs import Jobs
from dshrig.seams.shell_env import ShellEnv
from dshrig.seams.subprocess import Subprocess
from dshrig.seams.tools import Tools
from dshrig_fakes.host.kernel import StandInFiber


@dataclass(frozen=True)
class PerCaller:
    """A service that must know who calls it, so that registrations go with the plugin that made them."""

    view: Callable[[StandInFiber], object]


class StandInContext:
    def __init__(self, fiber: StandInFiber) -> None:
        self._fiber = fiber
        self._kernel = fiber.kernel
        self.logger = fiber.kernel.log

    def __getattr__(self, service: str) -> Any:
        """Any other service, by the rules for `inject`."""
        if service.startswith("_"):
            raise AttributeError(service)
        return self._view(self._fiber.injected(service))

    @property
    def tools(self) -> Tools:
        return cast(Tools, self._view(self._fiber.injected("tools")))

    @property
    def subprocess(self) -> Subprocess:
        return cast(Subprocess, self._view(self._fiber.injected("subprocess")))

    def jobs(self) -> Jobs | None:
        return cast(Jobs | None, self.get("jobs"))

    def shell_env(self) -> ShellEnv | None:
        return cast(ShellEnv | None, self.get("shellEnv"))

    def get(self, name: str) -> Any:
        service = self._kernel.available(name)
        return self._view(service.value) if service else None

    def provide(self, name: str, value: object) -> Disposer:
        return self._fiber.provide(name, value)

    def plugin(self, plugin: Plugin, config: Json = None) -> Fiber:
        apply = plugin if callable(plugin) else getattr(plugin, "apply", None)
        if not callable(apply):
            raise SeamError('invalid plugin, expect function or object with an "apply" method')

        def run(fiber: StandInFiber) -> Effect:
            result = apply(StandInContext(fiber), _validated(plugin, config))
            return None if isinstance(plugin, type) else result

        name = getattr(plugin, "name", getattr(plugin, "__name__", None))
        return self._fiber.mount(name, tuple(getattr(plugin, "inject", ())), run)

    def inject(self, services: Sequence[str], callback: Callable[[Context], Effect]) -> Fiber:
        return self.plugin(SimpleNamespace(inject=services, apply=lambda ctx, _: callback(ctx)))

    def import_plugin(self, package: str) -> HostPlugin:
        raise SeamMissing(f"The stand-in runs no JavaScript, so it has no {package}. Use a real host.")

    def effect(self, setup: Callable[[], Effect]) -> Disposer:
        return self._fiber.effect(setup)

    def on(self, event: str, listener: Listener, *, prepend: bool = False) -> Disposer:
        return self.effect(lambda: self._kernel.events.add(event, listener, prepend=prepend))

    def once(self, event: str, listener: Listener, *, prepend: bool = False) -> Disposer:
        def leave_and_listen(*args: Any) -> Any:
            remove()
            return listener(*args)

        # One turn, or another thread could emit before `remove` is assigned.
        with self._kernel.turns:
            remove = self.on(event, leave_and_listen, prepend=prepend)
        return remove

    def emit(self, event: str, *args: Any) -> None:
        self._kernel.events.emit(event, *args)

    def parallel(self, event: str, *args: Any) -> Future[None]:
        return self._kernel.events.parallel(event, *args)

    def serial(self, event: str, *args: Any) -> Future[Any]:
        return self._kernel.events.serial(event, *args)

    def bail(self, event: str, *args: Any) -> Any:
        return self._kernel.events.bail(event, *args)

    def waterfall(self, event: str, *args: Any) -> Any:
        return self._kernel.events.waterfall(event, *args)

    def _view(self, service: object) -> object:
        return service.view(self._fiber) if isinstance(service, PerCaller) else service


def _validated(plugin: Plugin, config: Json) -> Json:
    validate = getattr(plugin, "Config", None)
    try:
        return validate(config) if validate else config
    except ValueError as error:
        raise SeamError(f"invalid config:\n  - {error}") from error
