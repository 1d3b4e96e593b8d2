"""Mounting plugins, their config, and the services between them."""

from concurrent.futures import Future
from types import SimpleNamespace

import pytest

from dshrig.seams.basics import Disposer, Json, SeamError
from dshrig.seams.context import Context
from dshrig.seams.provider import Scope
from dshrig_conformance.host.plugin_samples import DEADLINE, fail, mount, noting
from dshrig_conformance.requirement import Observed, requirement

REGISTRY = "vendor/cordis/src/registry.ts"
FIBER = "vendor/cordis/src/fiber.ts"
REFLECT = "vendor/cordis/src/reflect.ts"
SERVICE = "dshrigSample"


@requirement("plugins.function", source=REGISTRY)
def test_a_function_is_a_plugin(dsh_host: Scope) -> None:
    """A function is called once with its config, and is then active."""
    configs: list[Json] = []
    fiber = dsh_host.ctx.plugin(lambda _, config: configs.append(config), {"n": 1})
    fiber.settled().result(DEADLINE)
    assert (configs, fiber.state) == ([{"n": 1}], "active")


@requirement("plugins.object", source=REGISTRY)
def test_an_object_is_a_plugin(dsh_host: Scope) -> None:
    """An object's `apply` is called with the config, and the disposer that it returns runs at unmount."""
    trace: list[str] = []
    plugin = SimpleNamespace(apply=lambda _, config: noting(trace, config["word"]))
    fiber = dsh_host.ctx.plugin(plugin, {"word": "undone"})
    fiber.settled().result(DEADLINE)
    assert trace == []
    fiber.dispose().result(DEADLINE)
    assert (trace, fiber.state) == (["undone"], "disposed")


@requirement("plugins.class", source=FIBER)
def test_a_class_is_a_plugin(dsh_host: Scope) -> None:
    """A class is built with the context and the config, and owns the effects that it makes."""
    trace: list[str] = []

    class Plugin:
        def __init__(self, ctx: Context, config: Json) -> None:
            ctx.effect(lambda: noting(trace, config["word"]))

    fiber = dsh_host.ctx.plugin(Plugin, {"word": "undone"})
    fiber.settled().result(DEADLINE)
    fiber.dispose().result(DEADLINE)
    assert trace == ["undone"]


@requirement("plugins.invalid", source=REGISTRY)
def test_an_object_without_apply_is_refused(dsh_host: Scope) -> None:
    """Mounting an object that has no `apply` throws at once."""
    with pytest.raises(SeamError, match="invalid plugin"):
        dsh_host.ctx.plugin(SimpleNamespace(name="empty"))


@requirement("plugins.deferred-start", source=FIBER)
def test_a_child_starts_after_its_parent_returns(dsh_host: Scope) -> None:
    """`ctx.plugin` returns before the plugin's code runs."""
    trace: list[str] = []

    def parent(ctx: Context) -> None:
        ctx.plugin(noting(trace, "child"))
        trace.append("parent")

    mount(dsh_host.ctx, parent)
    assert trace == ["parent", "child"]


@requirement("plugins.async-start", source=FIBER)
def test_a_plugin_loads_until_its_promise_settles(dsh_host: Scope) -> None:
    """A plugin that returns a promise is loading until the promise settles."""
    started: Future[None] = Future()
    fiber = dsh_host.ctx.plugin(lambda *_: started)
    state_before = fiber.state
    started.set_result(None)
    fiber.settled().result(DEADLINE)
    assert (state_before, fiber.state) == ("loading", "active")


@requirement("plugins.failure-rolls-back", source=FIBER)
def test_a_failed_plugin_leaves_nothing(dsh_host: Scope) -> None:
    """A plugin that throws has failed with that error, and its effects are undone."""
    trace: list[str] = []

    def plugin(ctx: Context, _: Json) -> None:
        ctx.effect(lambda: noting(trace, "undone"))
        fail()

    fiber = dsh_host.ctx.plugin(plugin)
    with pytest.raises(SeamError, match="sample failure"):
        fiber.settled().result(DEADLINE)
    assert (trace, fiber.state) == (["undone"], "failed")


@requirement("plugins.children-go-too", source=FIBER)
def test_children_go_with_their_parent(dsh_host: Scope) -> None:
    """Unmounting a plugin unmounts the plugins that it mounted, and no other."""
    trace: list[str] = []

    def parent(ctx: Context) -> None:
        ctx.plugin(lambda *_: noting(trace, "child undone"))

    sibling = mount(dsh_host.ctx, lambda _: noting(trace, "sibling undone"))
    mount(dsh_host.ctx, parent).dispose().result(DEADLINE)
    assert (trace, sibling.state) == (["child undone"], "active")


@requirement("config.validated-value", source=FIBER)
def test_the_plugin_gets_the_validated_config(dsh_host: Scope) -> None:
    """A plugin gets what its `Config` returns, with the defaults filled in."""
    configs: list[Json] = []
    plugin = SimpleNamespace(
        Config=lambda config: {"port": 80, **config}, apply=lambda _, config: configs.append(config)
    )
    dsh_host.ctx.plugin(plugin, {"name": "a"}).settled().result(DEADLINE)
    assert configs == [{"port": 80, "name": "a"}]


@requirement("config.refused-first", source=FIBER)
def test_a_bad_config_stops_the_plugin(dsh_host: Scope, observed: Observed) -> None:
    """A config that `Config` refuses fails the plugin before its code runs."""
    trace: list[str] = []

    def refuse(_: Json) -> Json:
        raise ValueError("port must be a number")

    fiber = dsh_host.ctx.plugin(SimpleNamespace(Config=refuse, apply=noting(trace, "applied")), {})
    with pytest.raises(SeamError, match=r"(?s)invalid config.*port must be a number") as refusal:
        fiber.settled().result(DEADLINE)
    observed(message=str(refusal.value))
    assert (trace, fiber.state) == ([], "failed")


@requirement("inject.waits", source=FIBER)
def test_a_missing_service_keeps_a_plugin_waiting(dsh_host: Scope) -> None:
    """A plugin waits, with no error, until every service in its `inject` is provided."""
    trace: list[str] = []
    fiber = mount(dsh_host.ctx, noting(trace, "applied"), "tools", SERVICE)
    assert (trace, fiber.state) == ([], "pending")
    dsh_host.ctx.provide(SERVICE, 1)
    fiber.settled().result(DEADLINE)
    assert (trace, fiber.state) == (["applied"], "active")


@requirement("inject.optional", source=REGISTRY)
def test_optional_wiring_does_not_hold_a_plugin_back(dsh_host: Scope) -> None:
    """`ctx.inject` runs its callback only if the services exist, and the plugin starts either way."""
    trace: list[str] = []

    def plugin(ctx: Context) -> None:
        ctx.inject([SERVICE], noting(trace, "missing"))
        ctx.inject(["tools"], noting(trace, "present"))

    assert mount(dsh_host.ctx, plugin).state == "active"
    assert trace == ["present"]


@requirement("inject.needed-to-read", source=REFLECT)
def test_a_service_is_a_property_only_with_inject(dsh_host: Scope) -> None:
    """Another plugin's service can be read as a property of `ctx` only by a plugin that injects it."""
    contexts: list[Context] = []
    mount(dsh_host.ctx, lambda ctx: ctx.provide(SERVICE, 1))
    mount(dsh_host.ctx, contexts.append, SERVICE)
    mount(dsh_host.ctx, contexts.append)
    assert getattr(contexts[0], SERVICE) == 1
    with pytest.raises(SeamError, match="without inject"):
        getattr(contexts[1], SERVICE)


@requirement("inject.follows-service", source=REFLECT)
def test_a_plugin_follows_its_service(dsh_host: Scope) -> None:
    """A plugin is undone when a service that it injects goes, and starts again on the next one."""
    trace: list[str] = []

    def user(ctx: Context) -> Disposer:
        trace.append(ctx.get(SERVICE))
        return noting(trace, "undone")

    withdraw = dsh_host.ctx.provide(SERVICE, "first")
    fiber = mount(dsh_host.ctx, user, SERVICE)
    withdraw()
    fiber.settled().result(DEADLINE)
    assert fiber.state == "pending"
    dsh_host.ctx.provide(SERVICE, "second")
    fiber.settled().result(DEADLINE)
    assert trace == ["first", "undone", "second"]


@requirement("provide.get", source=REFLECT)
def test_a_service_lasts_as_long_as_its_plugin(dsh_host: Scope) -> None:
    """`get` needs no `inject`. It finds a service while its plugin is mounted, and nothing otherwise."""
    assert dsh_host.ctx.get(SERVICE) is None
    fiber = mount(dsh_host.ctx, lambda ctx: ctx.provide(SERVICE, {"n": 1}))
    assert dsh_host.ctx.get(SERVICE) == {"n": 1}
    fiber.dispose().result(DEADLINE)
    assert dsh_host.ctx.get(SERVICE) is None


@requirement("provide.hidden-while-loading", source=REFLECT)
def test_a_service_is_hidden_until_its_plugin_is_active(dsh_host: Scope) -> None:
    """`get` does not find a service whose plugin is still loading, even from that plugin."""
    found: list[Json] = []

    def plugin(ctx: Context) -> None:
        ctx.provide(SERVICE, 1)
        found.append(ctx.get(SERVICE))

    mount(dsh_host.ctx, plugin)
    assert (found, dsh_host.ctx.get(SERVICE)) == ([None], 1)


@requirement("provide.name-taken", source=REFLECT)
def test_a_service_has_one_provider(dsh_host: Scope) -> None:
    """Providing a name that is taken throws, and the first service stays."""
    dsh_host.ctx.provide(SERVICE, "first")
    with pytest.raises(SeamError, match="has been registered"):
        dsh_host.ctx.provide(SERVICE, "second")
    assert dsh_host.ctx.get(SERVICE) == "first"
