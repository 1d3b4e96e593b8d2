"""Listening, and the five ways to dispatch."""

from concurrent.futures import Future

import pytest

from dshrig.seams.basics import SeamError
from dshrig.seams.context import Context
from dshrig.seams.provider import Scope
from dshrig_conformance.host.plugin_samples import DEADLINE, fail, mount, noting
from dshrig_conformance.requirement import requirement

EVENTS = "vendor/cordis/src/events.ts"
EVENT = "dshrig/sample"


@requirement("events.emit", source=EVENTS)
def test_emit_calls_every_listener(dsh_host: Scope) -> None:
    """`emit` gives its arguments to each listener of that event, in order, before it returns."""
    heard: list[object] = []
    dsh_host.ctx.on(EVENT, lambda *args: heard.append(("first", *args)))
    dsh_host.ctx.on(f"{EVENT}-other", lambda *args: heard.append(("other", *args)))
    dsh_host.ctx.on(EVENT, lambda *args: heard.append(("second", *args)))
    dsh_host.ctx.emit(EVENT, 1, "a")
    assert heard == [("first", 1, "a"), ("second", 1, "a")]


@requirement("events.prepend", source=EVENTS)
def test_prepend_goes_first(dsh_host: Scope) -> None:
    """A listener added with `prepend` runs before all that are there."""
    trace: list[str] = []
    dsh_host.ctx.on(EVENT, noting(trace, "a"))
    dsh_host.ctx.on(EVENT, noting(trace, "b"), prepend=True)
    dsh_host.ctx.once(EVENT, noting(trace, "c"), prepend=True)
    dsh_host.ctx.emit(EVENT)
    assert trace == ["c", "b", "a"]


@requirement("events.once", source=EVENTS)
def test_once_fires_once(dsh_host: Scope) -> None:
    """A `once` listener is removed before it runs, so it does not hear an event that it emits."""
    trace: list[str] = []

    def listener(word: str) -> None:
        trace.append(word)
        if word == "first":
            dsh_host.ctx.emit(EVENT, "nested")

    dsh_host.ctx.once(EVENT, listener)
    dsh_host.ctx.emit(EVENT, "first")
    dsh_host.ctx.emit(EVENT, "second")
    assert trace == ["first"]


@requirement("events.owned", source=EVENTS)
def test_a_listener_goes_with_its_plugin(dsh_host: Scope) -> None:
    """A listener is removed by its disposer, or with the plugin that added it."""
    trace: list[str] = []
    contexts: list[Context] = []
    remove = dsh_host.ctx.on(EVENT, noting(trace, "scope"))
    fiber = mount(dsh_host.ctx, contexts.append)
    contexts[0].on(EVENT, noting(trace, "plugin"))
    remove()
    dsh_host.ctx.emit(EVENT)
    fiber.dispose().result(DEADLINE)
    dsh_host.ctx.emit(EVENT)
    assert trace == ["plugin"]


@requirement("events.fixed-at-dispatch", source=EVENTS)
def test_a_dispatch_keeps_its_listeners(dsh_host: Scope) -> None:
    """A listener that is added or removed during a dispatch counts from the next one."""
    trace: list[str] = []

    def swap() -> None:
        remove()
        dsh_host.ctx.on(EVENT, noting(trace, "new"))

    dsh_host.ctx.once(EVENT, swap)
    remove = dsh_host.ctx.on(EVENT, noting(trace, "old"))
    dsh_host.ctx.emit(EVENT)
    dsh_host.ctx.emit(EVENT)
    assert trace == ["old", "new"]


@requirement("events.emit-throws", source=EVENTS)
def test_emit_does_not_isolate_listeners(dsh_host: Scope) -> None:
    """A listener that throws ends an `emit`, and the emitter gets the error."""
    trace: list[str] = []
    dsh_host.ctx.on(EVENT, fail)
    dsh_host.ctx.on(EVENT, noting(trace, "later"))
    with pytest.raises(SeamError, match="sample failure"):
        dsh_host.ctx.emit(EVENT)
    assert trace == []


@requirement("events.bail", source=EVENTS)
def test_bail_stops_at_the_first_answer(dsh_host: Scope) -> None:
    """`bail` returns the first value other than null or false, even 0, and calls no more listeners."""
    trace: list[str] = []
    for answer in (None, False, 0, 1):
        dsh_host.ctx.on(EVENT, noting(trace, str(answer), answer))
    assert repr(dsh_host.ctx.bail(EVENT)) == "0"
    assert trace == ["None", "False", "0"]


@requirement("events.serial", source=EVENTS)
def test_serial_waits_for_each_listener(dsh_host: Scope) -> None:
    """`serial` waits for each listener before it calls the next, and stops at the first answer."""
    trace: list[str] = []
    slow: Future[bool] = Future()
    for word, answer in (("slow", slow), ("answers", ""), ("late", "late")):
        dsh_host.ctx.on(EVENT, noting(trace, word, answer))
    result = dsh_host.ctx.serial(EVENT)
    trace.append("slow ends")
    slow.set_result(False)
    assert result.result(DEADLINE) == ""
    assert trace == ["slow", "slow ends", "answers"]


@requirement("events.parallel", source=EVENTS)
def test_parallel_waits_for_all(dsh_host: Scope) -> None:
    """`parallel` starts every listener at once, and fails only after all have ended if one threw."""
    trace: list[str] = []
    slow: Future[None] = Future()
    for listener in (fail, noting(trace, "slow", slow), noting(trace, "quick")):
        dsh_host.ctx.on(EVENT, listener)
    result = dsh_host.ctx.parallel(EVENT)
    meanwhile = (list(trace), result.done())
    slow.set_result(None)
    with pytest.raises(SeamError):
        result.result(DEADLINE)
    assert meanwhile == (["slow", "quick"], False)


@requirement("events.waterfall", source=EVENTS)
def test_waterfall_nests_listeners(dsh_host: Scope) -> None:
    """In a `waterfall` the first listener is outermost, and each gets the result of the rest from `next`."""
    dsh_host.ctx.on(EVENT, lambda word, rest: f"a{word}({rest()})")
    dsh_host.ctx.on(EVENT, lambda word, rest: f"b{word}({rest()})")
    assert dsh_host.ctx.waterfall(EVENT, "!", lambda *_: "inner") == "a!(b!(inner))"


@requirement("events.waterfall-short-cut", source=EVENTS)
def test_waterfall_ends_without_next(dsh_host: Scope) -> None:
    """A listener that does not call `next` ends a `waterfall` with its own value."""
    trace: list[str] = []
    dsh_host.ctx.on(EVENT, lambda _: "mine")
    dsh_host.ctx.on(EVENT, noting(trace, "later"))
    assert dsh_host.ctx.waterfall(EVENT, noting(trace, "inner")) == "mine"
    assert trace == []
