"""`ctx.effect`, and the order in which things are undone."""

from collections.abc import AsyncIterator, Generator, Iterator
from concurrent.futures import Future
from threading import Event

import pytest

from dshrig.seams.basics import Disposer, SeamError
from dshrig.seams.context import Context
from dshrig.seams.provider import Scope
from dshrig_conformance.host.plugin_samples import DEADLINE, fail, mount, noting
from dshrig_conformance.requirement import requirement

FIBER = "vendor/cordis/src/fiber.ts"


@requirement("effects.once", source=FIBER)
def test_an_effect_is_undone_once(dsh_host: Scope) -> None:
    """The setup runs at once, and the disposer runs once however often it is asked for."""
    trace: list[str] = []
    undo = dsh_host.ctx.effect(noting(trace, "set up", noting(trace, "undone")))
    assert trace == ["set up"]
    undo()
    undo()
    assert trace == ["set up", "undone"]


@requirement("effects.reverse-order", source=FIBER)
def test_effects_are_undone_in_reverse(dsh_host: Scope) -> None:
    """A plugin's effects are undone last first, beginning with the disposer that it returned."""
    trace: list[str] = []

    def plugin(ctx: Context) -> Disposer:
        ctx.effect(lambda: noting(trace, "first"))
        ctx.effect(lambda: noting(trace, "second"))
        return noting(trace, "returned")

    mount(dsh_host.ctx, plugin).dispose().result(DEADLINE)
    assert trace == ["returned", "second", "first"]


@requirement("effects.generator", source=FIBER)
def test_a_generator_yields_disposers(dsh_host: Scope) -> None:
    """The disposers that a generator yields or returns run last first."""
    trace: list[str] = []

    def setup() -> Generator[Disposer, None, Disposer]:
        yield noting(trace, "a")
        yield noting(trace, "b")
        return noting(trace, "c")

    dsh_host.ctx.effect(setup)()
    assert trace == ["c", "b", "a"]


@requirement("effects.async-generator", source=FIBER)
def test_an_async_generator_yields_disposers(dsh_host: Scope) -> None:
    """A plugin may be an async generator, whose disposers run last first."""
    trace: list[str] = []

    async def plugin(_: Context) -> AsyncIterator[Disposer]:
        for word in "abc":
            yield noting(trace, word)

    mount(dsh_host.ctx, plugin).dispose().result(DEADLINE)
    assert trace == ["c", "b", "a"]


@requirement("effects.promise", source=FIBER)
def test_a_late_disposer_still_runs(dsh_host: Scope) -> None:
    """A promised disposer runs even if it arrives after the unmount began."""
    trace: list[str] = []
    promised: Future[Disposer] = Future()
    disposal = mount(dsh_host.ctx, lambda ctx: ctx.effect(lambda: promised)).dispose()
    promised.set_result(noting(trace, "undone"))
    disposal.result(DEADLINE)
    assert trace == ["undone"]


@requirement("effects.slow-disposer", source=FIBER)
def test_a_slow_disposer_holds_up_only_the_unmount(dsh_host: Scope) -> None:
    """An unmount waits for an async disposer, but the plugin's other effects do not."""
    slow: Future[None] = Future()
    other_undone = Event()

    def plugin(ctx: Context) -> None:
        ctx.effect(lambda: other_undone.set)
        ctx.effect(lambda: lambda: slow)

    fiber = mount(dsh_host.ctx, plugin)
    disposal = fiber.dispose()
    meanwhile = (other_undone.wait(DEADLINE), fiber.state, disposal.done())
    slow.set_result(None)
    disposal.result(DEADLINE)
    assert meanwhile == (True, "unloading", False)


@requirement("effects.failure-isolated", source=FIBER)
def test_a_failing_disposer_stops_no_other_effect(dsh_host: Scope) -> None:
    """A disposer that throws is logged. The other effects are undone, and the unmount succeeds."""
    trace: list[str] = []

    def plugin(ctx: Context) -> None:
        for disposer in (noting(trace, "first"), fail, noting(trace, "last")):
            ctx.effect(noting([], "", disposer))

    mount(dsh_host.ctx, plugin).dispose().result(DEADLINE)
    assert trace == ["last", "first"]
    assert any("sample failure" in line for line in dsh_host.logs())


@requirement("effects.failure-within-one", source=FIBER)
def test_a_failing_disposer_stops_its_own_effect(dsh_host: Scope) -> None:
    """Within one effect, a disposer that throws keeps those yielded before it from running."""
    trace: list[str] = []
    undo = dsh_host.ctx.effect(
        lambda: (each for each in (noting(trace, "first"), fail, noting(trace, "last")))
    )
    with pytest.raises(SeamError, match="sample failure"):
        undo()
    assert trace == ["last"]


@requirement("effects.setup-rolls-back", source=FIBER)
def test_a_failed_setup_is_rolled_back(dsh_host: Scope) -> None:
    """If a setup throws, what it has yielded is undone and the caller gets the error."""
    trace: list[str] = []

    def setup() -> Iterator[Disposer]:
        yield noting(trace, "undone")
        fail()

    with pytest.raises(SeamError, match="sample failure"):
        dsh_host.ctx.effect(setup)
    assert trace == ["undone"]


@requirement("effects.invalid", source=FIBER)
def test_a_setup_must_return_a_disposer_or_nothing(dsh_host: Scope) -> None:
    """A setup that returns a plain value is an error."""
    with pytest.raises(SeamError, match="Invalid effect"):
        dsh_host.ctx.effect(lambda: 1)


@requirement("effects.inactive-context", source=FIBER)
def test_an_unmounted_plugin_can_set_up_nothing(dsh_host: Scope) -> None:
    """The context of an unmounted plugin refuses new effects with `INACTIVE_EFFECT`."""
    contexts: list[Context] = []
    mount(dsh_host.ctx, contexts.append).dispose().result(DEADLINE)
    with pytest.raises(SeamError) as refusal:
        contexts[0].effect(lambda: None)
    assert refusal.value.code == "INACTIVE_EFFECT"
