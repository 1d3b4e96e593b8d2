"""A context of the host's own Cordis."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, cast, get_args

from dshrig.bridge.jobs import RealJobs
from dshrig.bridge.remote import Remote, Request, invoke, operate
from dshrig.bridge.shell_env import RealShellEnv
from dshrig.bridge.subprocess import RealSubprocess
from dshrig.bridge.tools import RealTools
from dshrig.bridge.values import Same, present
from dshrig.seams.basics import Disposer, Json
from dshrig.seams.context import Context, Effect, Fiber, FiberState, HostPlugin, Listener, Logger, Plugin
from dshrig.seams.jobs import Jobs
from dshrig.seams.shell_env import ShellEnv
from dshrig.seams.subprocess import ProcessHandle, Subprocess
from dshrig.seams.tools import Tools

_STATES: tuple[FiberState, ...] = get_args(FiberState)


@dataclass
class Shared:
    """What the contexts of one scope have in common."""

    request: Request
    import_plugin: Callable[[str], HostPlugin]
    on_spawn: Callable[[ProcessHandle], object] = lambda _: None
    # Variables that each process gets, by which it can be found when the host has gone.
    marks: Mapping[str, str] = field(default_factory=dict)
    # By id(), each Python plugin and what mounts it, so that Cordis knows it when it is mounted again.
    plugins: dict[int, tuple[Plugin, Remote]] = field(default_factory=dict)


@dataclass(frozen=True)
class ImportedPlugin:
    mount: Remote
    exports: dict[str, str]
    inject: list[str]


class RealFiber:
    def __init__(self, fiber: Remote) -> None:
        self._fiber = fiber

    @property
    def state(self) -> FiberState:
        return _STATES[cast(int, self._fiber["state"])]

    @property
    def missing_services(self) -> list[str]:
        return list(operate("waitingFor", self._fiber))

    def settled(self) -> Future[None]:
        return cast(Future[None], operate("settled", self._fiber))

    @cached_property
    def dispose(self) -> Callable[[], Future[None]]:
        """The host's own function, so an effect that yields it is undone even after Python has died."""
        return cast(Callable[[], Future[None]], operate("disposerOf", self._fiber))


class RealContext:
    def __init__(self, ctx: Remote, shared: Shared) -> None:
        self._ctx = ctx
        self._shared = shared

    def __getattr__(self, service: str) -> Any:
        """Any other service, by the host's rules for `inject`."""
        return getattr(self._ctx, service)

    @property
    def tools(self) -> Tools:
        return RealTools(self._ctx["tools"], self._ctx, self._shared.request)

    @property
    def subprocess(self) -> Subprocess:
        return RealSubprocess(self._ctx["subprocess"], self._shared.on_spawn, self._shared.marks)

    @property
    def logger(self) -> Logger:
        return cast(Logger, self._ctx["logger"])

    def jobs(self) -> Jobs | None:
        service = self.get("jobs")
        return RealJobs(service) if service else None

    def shell_env(self) -> ShellEnv | None:
        service = self.get("shellEnv")
        return RealShellEnv(service) if service else None

    def get(self, name: str) -> Any:
        return invoke(self._ctx, "get", name)

    def provide(self, name: str, value: object) -> Disposer:
        return cast(Disposer, invoke(self._ctx, "provide", name, Same(value)))

    def plugin(self, plugin: Plugin, config: Json = None) -> Fiber:
        if isinstance(plugin, ImportedPlugin):
            return RealFiber(plugin.mount(self._ctx, config))
        if not callable(plugin) and not callable(getattr(plugin, "apply", None)):
            return RealFiber(invoke(self._ctx, "plugin", plugin, config))
        if id(plugin) not in self._shared.plugins:
            self._shared.plugins[id(plugin)] = (plugin, mounter_of(plugin, self._shared))
        return RealFiber(self._shared.plugins[id(plugin)][1](self._ctx, Same(config)))

    def inject(self, services: Sequence[str], callback: Callable[[Context], Effect]) -> Fiber:
        def start(ctx: Remote, _config: Json) -> Effect:
            return callback(RealContext(ctx, self._shared))

        return RealFiber(invoke(self._ctx, "inject", list(services), start))

    def import_plugin(self, package: str) -> HostPlugin:
        return self._shared.import_plugin(package)

    def effect(self, setup: Callable[[], Effect]) -> Disposer:
        return cast(Disposer, invoke(self._ctx, "effect", setup))

    def on(self, event: str, listener: Listener, *, prepend: bool = False) -> Disposer:
        return cast(Disposer, invoke(self._ctx, "on", event, listener, {"prepend": prepend}))

    def once(self, event: str, listener: Listener, *, prepend: bool = False) -> Disposer:
        return cast(Disposer, invoke(self._ctx, "once", event, listener, {"prepend": prepend}))

    def emit(self, event: str, *args: Any) -> None:
        self._dispatch("emit", event, args)

    def parallel(self, event: str, *args: Any) -> Future[None]:
        return cast(Future[None], self._dispatch("parallel", event, args))

    def serial(self, event: str, *args: Any) -> Future[Any]:
        return cast(Future[Any], self._dispatch("serial", event, args))

    def bail(self, event: str, *args: Any) -> Any:
        return self._dispatch("bail", event, args)

    def waterfall(self, event: str, *args: Any) -> Any:
        return self._dispatch("waterfall", event, args)

    def _dispatch(self, mode: str, event: str, args: tuple[object, ...]) -> Any:
        return invoke(self._ctx, mode, event, *map(Same, args))


def mounter_of(plugin: Plugin, shared: Shared) -> Remote:
    """A function of the host that takes a context and a config, and gives the fiber."""
    form = "class" if isinstance(plugin, type) else "function" if callable(plugin) else "object"
    apply = plugin.apply if form == "object" else plugin
    schema = getattr(plugin, "Config", None)

    def start(ctx: Remote, config: Json) -> Effect:
        return apply(RealContext(ctx, shared), config)

    members = present(
        name=getattr(plugin, "name", getattr(plugin, "__name__", None)),
        inject=getattr(plugin, "inject", None),
        validate=schema and (lambda config: _validate(schema, config)),
    )
    return cast(Remote, shared.request("pythonPlugin", form, start, members))


def _validate(schema: Callable[[Json], Json], config: Json) -> Json:
    """The result as Standard Schema has it."""
    try:
        return {"value": Same(schema(config))}
    except ValueError as error:
        return {"issues": [{"message": str(error)}]}
