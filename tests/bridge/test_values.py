import math
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event
from types import SimpleNamespace

import pytest

from dshrig.seams.basics import AbortSignal, SeamError, in_background

pytestmark = pytest.mark.real_host


def test_data_survives_the_round_trip(javascript):
    echo = javascript("(value) => structuredClone(value)")
    samples = [None, True, 0, -1.5, math.inf, "", "中\n\u2028😀\ud800", b"\x00\xff" * 500_000]
    samples += [["undefined"], ["javascript", 0], {"__proto__": {"a": [None]}}]
    assert [echo(sample) for sample in samples] == samples
    assert math.isnan(echo(math.nan))


def test_none_is_undefined_as_an_argument_and_null_in_data(javascript):
    assert javascript("(a, b) => [a === undefined, b.c === null]")(None, {"c": None}) == [True, True]


def test_cyclic_data_of_the_host_arrives_and_that_of_python_is_refused(javascript):
    make = javascript("() => { const loop = {n: 1}; loop.self = loop; return loop }")
    assert make()["self"].n == 1
    loop = []
    loop.append(loop)
    with pytest.raises(SeamError, match="contains itself"):
        make(loop)


def test_a_method_keeps_its_this(javascript):
    service = javascript("{ read() {}, inner: { n: 7, plus(m) { return this.n + m } } }")
    assert service.inner.plus(1) == 8
    assert service.inner is service.inner
    assert service.absent is None


def test_a_throw_keeps_its_message_and_code(javascript):
    service = javascript(
        "{ a() { throw Object.assign(new Error('no'), {code: 'E_NO'}) }, b() { throw 'text' } }"
    )
    with pytest.raises(SeamError, match=r"^no$") as thrown:
        service.a()
    assert thrown.value.code == "E_NO"
    with pytest.raises(SeamError, match=r"^text$"):
        service.b()


def test_an_exception_of_python_comes_back_as_itself(javascript):
    error = KeyError("mine")

    def fail():
        raise error

    with pytest.raises(KeyError) as thrown:
        javascript("(callback) => callback()")(fail)
    assert thrown.value is error


@pytest.mark.parametrize("value", [{"a": 1}, [1], object(), len])
def test_a_provided_value_comes_back_as_itself(scope, value):
    scope.ctx.provide("mine", value)
    assert scope.ctx.get("mine") is value


def test_javascript_can_use_a_python_object(javascript):
    assert javascript("(it) => it.double(it.n)")(SimpleNamespace(n=4, double=lambda n: 2 * n)) == 8


def test_callbacks_nest_from_many_threads(javascript):
    call = javascript("(callback, n) => callback(n) + 1")

    def descend(n):
        return call(descend, n - 1) if n else 0

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(descend, range(20))) == list(range(20))


def test_a_callback_runs_undisturbed_by_other_threads(javascript):
    service = javascript("{ n: 0, bump() { this.n++ }, hold(callback) { return callback() } }")
    bump, bumps = service.bump, []

    def hold():
        bumps.extend(in_background(bump) for _ in range(5))
        return {service.n for _ in range(50)} == {0}

    assert service.hold(hold)
    for done in bumps:
        done.result(10)
    assert service.n == 5


def test_futures_and_promises_follow_each_other(javascript):
    add_one = javascript("async (promise) => (await promise) + 1")
    kept, broken = Future(), Future()
    results = add_one(kept), add_one(broken)
    kept.set_result(1)
    broken.set_exception(ValueError("broken"))
    assert results[0].result(10) == 2
    with pytest.raises(ValueError, match="broken"):
        results[1].result(10)


def test_a_done_callback_may_call_the_host(javascript):
    echo = javascript("async (value) => value")
    source, answered = Future(), Future()
    echo(source).add_done_callback(lambda done: answered.set_result(echo(done.result()).result(10)))
    source.set_result(3)
    assert answered.result(10) == 3


def test_waiting_inside_a_callback_raises(javascript):
    call = javascript("(callback) => callback(Promise.resolve())")
    with pytest.raises(SeamError, match="cannot wait for a Future"):
        call(lambda promise: promise.result())


def test_signals_abort_both_ways(javascript):
    linked = javascript("(signal) => AbortSignal.any([signal])")
    source, fired = AbortSignal(), Event()
    follower = linked(source)
    follower.on_abort(fired.set)
    assert not follower.aborted
    source.abort("enough")
    assert fired.wait(10)
    assert follower.reason == linked(source).reason == "enough"
