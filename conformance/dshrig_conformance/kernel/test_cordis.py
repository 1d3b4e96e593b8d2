"""Services, effects, events and the logger."""

import pytest

from dshrig_conformance.kernel.session import SOURCE, Session
from dshrig_conformance.requirement import requirement

_NOT_BAILING = [None, False]


@requirement("service.provide", source=SOURCE)
@pytest.mark.parametrize("reflect", [False, True])
def test_provide(probe: Session, reflect: bool) -> None:
    """`ctx.get` finds what `provide` or `reflect.provide` gave and `set` replaced, until it is withdrawn."""
    assert probe.value("provide", reflect=reflect) == ["absent", "first", "second", "absent"]


@requirement("inject.present", source=SOURCE)
def test_inject_present(probe: Session) -> None:
    """`ctx.inject` of present services runs its callback, and gives a fiber to await and dispose of."""
    assert probe.value("inject") == ["wired to a function", "awaited", "undone"]


@requirement("inject.optional", source=SOURCE)
def test_inject_optional(probe: Session) -> None:
    """`ctx.inject` of an absent service skips its callback, and the service is named on stderr."""
    probe.wait_for_stderr("kernelOptionalService")
    assert probe.marks("wired") == []


@requirement("effect.immediate", source=SOURCE)
@pytest.mark.parametrize("form", ["function", "promise", "generator"])
def test_effect_immediate(probe: Session, form: str) -> None:
    """`ctx.effect` runs its set-up before it returns."""
    assert probe.value("effect", form=form)["atOnce"] == ["set up"]


@requirement("effect.disposer", source=SOURCE)
@pytest.mark.parametrize("form", ["function", "promise"])
def test_effect_disposer(probe: Session, form: str) -> None:
    """Disposing of an effect runs the cleanup that it returned or promised, once."""
    assert probe.value("effect", form=form)["steps"] == ["set up", "disposing", "undo 1"]


@requirement("effect.generator", source=SOURCE)
@pytest.mark.parametrize("form", ["generator", "async-generator"])
def test_effect_generator(probe: Session, form: str) -> None:
    """The cleanups that a sync or async generator yields run in reverse order."""
    assert probe.value("effect", form=form)["steps"] == ["set up", "disposing", "undo 2", "undo 1"]


@requirement("event.on", source=SOURCE)
def test_on(probe: Session) -> None:
    """Listeners run in the order they were added, each until its disposer is called."""
    assert probe.value("listen", how="on") == ["plain", "on", "plain"]


@requirement("event.once", source=SOURCE)
def test_once(probe: Session) -> None:
    """A `once` listener runs once."""
    assert probe.value("listen", how="once") == ["plain", "once", "plain"]


@requirement("event.prepend", source=SOURCE)
def test_prepend(probe: Session) -> None:
    """A prepended listener runs first."""
    assert probe.value("listen", how="prepend")[:2] == ["prepend", "plain"]


@requirement("event.emit", source=SOURCE)
def test_emit(probe: Session) -> None:
    """`emit` calls every listener before it returns, whatever they return."""
    assert probe.value("dispatch", mode="emit", returns=["a", "b"])["atOnce"]["steps"] == [
        "0 got x",
        "1 got x",
    ]


@requirement("event.parallel", source=SOURCE)
def test_parallel(probe: Session) -> None:
    """`parallel` starts all listeners together, waits for all, and throws all their errors as one."""
    assert probe.value("dispatch", mode="parallel", returns=["throw", "a", "throw"]) == {
        "errors": ["failure 0", "failure 2"],
        "steps": ["0 got x", "1 got x", "2 got x", "0 done", "1 done", "2 done"],
    }


@requirement("event.serial", source=SOURCE)
def test_serial(probe: Session) -> None:
    """`serial` awaits one listener at a time, and stops at the first value other than null or false."""
    seen = probe.value("dispatch", mode="serial", returns=[*_NOT_BAILING, "", "unreached"])
    assert seen["steps"] == ["0 got x", "0 done", "1 got x", "1 done", "2 got x", "2 done"]
    assert seen["result"] == ""


@requirement("event.bail", source=SOURCE)
def test_bail(probe: Session) -> None:
    """`bail` returns the first such value at once, even if it is 0."""
    seen = probe.value("dispatch", mode="bail", returns=[*_NOT_BAILING, 0, "unreached"])
    assert seen["atOnce"] == {"steps": ["0 got x", "1 got x", "2 got x"], "result": 0}


@requirement("event.waterfall", source=SOURCE)
def test_waterfall(probe: Session) -> None:
    """In `waterfall` the first listener is outermost, and one that does not call `next` ends the chain."""
    assert probe.value("waterfall", stops=False) == "outer(inner(end))"
    assert probe.value("waterfall", stops=True) == "outer(stopped x)"


@requirement("stdio.logger", source=SOURCE)
def test_logger(probe: Session) -> None:
    """Every level of `ctx.logger` and of `ctx.logger(name)` is written to stderr."""
    levels = ("error", "warn", "info", "debug")
    for level in levels:
        probe.value("log", level=level, text=f"at level {level}")
    for level in levels:
        probe.wait_for_stderr(f"named at level {level}")
        probe.wait_for_stderr(f"plain at level {level}")
