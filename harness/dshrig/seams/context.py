"""A plugin's context, with the static semantics of Cordis."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any, Literal, Protocol, TypeAlias

from dshrig.seams.basics import Disposer, Json
from dshrig.seams.jobs import Jobs
from dshrig.seams.shell_env import ShellEnv
from dshrig.seams.subprocess import Subprocess
from dshrig.seams.tools import Tools

# A function `(ctx, config)`, an object with such an `apply`, or a class built with those two. It may have
# `name`, `inject` (service names) and `Config`: a function that returns the config, or raises ValueError.
Plugin: TypeAlias = Any
# None, a disposer, a generator or async generator of disposers, or a Future of a disposer.
Effect: TypeAlias = Any
Listener: TypeAlias = Callable[..., Any]
# In the order of their numbers in Cordis.
FiberState: TypeAlias = Literal["pending", "loading", "active", "failed", "disposed", "unloading"]


class Fiber(Protocol):
    @property
    def state(self) -> FiberState: ...
    def settled(self) -> Future[None]:
        """Done when it has started or is left waiting. Fails with the plugin's error."""

    def dispose(self) -> Future[None]: ...


class HostPlugin(Protocol):
    """A package of the host, imported, that `Context.plugin` can mount."""

    @property
    def exports(self) -> dict[str, str]:
        """The JavaScript type of each export, by name."""

    @property
    def inject(self) -> list[str]: ...


class Logger(Protocol):
    def info(self, message: str, /) -> None: ...
    def warn(self, message: str, /) -> None: ...
    def error(self, message: str, /) -> None: ...


class Context(Protocol):
    """Reading a service that is not in the plugin's `inject` raises SeamError. `get` never does."""

    @property
    def tools(self) -> Tools: ...
    @property
    def subprocess(self) -> Subprocess: ...
    @property
    def logger(self) -> Logger: ...
    def jobs(self) -> Jobs | None: ...
    def shell_env(self) -> ShellEnv | None: ...
    def get(self, name: str) -> Any: ...
    def provide(self, name: str, value: object) -> Disposer: ...
    def plugin(self, plugin: Plugin, config: Json = None) -> Fiber: ...
    def inject(self, services: Sequence[str], callback: Callable[["Context"], Effect]) -> Fiber: ...
    def import_plugin(self, package: str) -> HostPlugin:
        """Raises SeamMissing if the host does not have it. In a bundle, no callback may call it."""

    def effect(self, setup: Callable[[], Effect]) -> Disposer: ...
    def on(self, event: str, listener: Listener, *, prepend: bool = False) -> Disposer: ...
    def once(self, event: str, listener: Listener, *, prepend: bool = False) -> Disposer: ...
    def emit(self, event: str, *args: Any) -> None: ...
    def parallel(self, event: str, *args: Any) -> Future[None]: ...
    def serial(self, event: str, *args: Any) -> Future[Any]: ...
    def bail(self, event: str, *args: Any) -> Any: ...
    def waterfall(self, event: str, *args: Any) -> Any:
        """The last argument is the innermost step. Each listener gets the arguments, then `next`."""
