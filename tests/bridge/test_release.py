"""A bundle's bridge lives as long as its host, so neither side may keep what the other has let go of."""

import gc
import weakref
from concurrent.futures import Future

import pytest

from dshrig.bridge.remote import invoke
from dshrig_conformance.waiting import within

pytestmark = pytest.mark.real_host

# Each object that it makes is watched, and `alive` collects garbage first.
WATCHER = """(() => {
  process.getBuiltinModule('v8').setFlagsFromString('--expose-gc')
  const collect = process.getBuiltinModule('vm').runInNewContext('gc')
  const made = []
  const watched = (value) => (made.push(new WeakRef(value)), value)
  return {
    object: () => watched({ answer: () => 42 }),
    promise: () => watched(Promise.resolve(1)),
    signal: () => watched(new AbortController().signal),
    same: (value) => value,
    alive: () => (collect(), made.filter((one) => one.deref()).length),
  }
})()"""


def test_the_host_frees_what_python_has_let_go_of(javascript):
    watcher = javascript(WATCHER)
    kept, method = invoke(watcher, "object"), invoke(watcher, "object").answer
    for kind in ("object", "promise", "signal"):
        for _ in range(300):
            invoke(watcher, kind)
    assert within(20, lambda: invoke(watcher, "alive") < 100)
    assert (kept.answer(), method()) == (42, 42)


def test_python_frees_what_the_host_has_let_go_of(javascript):
    watcher, sent = javascript(WATCHER), weakref.WeakSet()
    for _ in range(100):
        (settled := Future()).set_result(1)
        values = [settled, lambda: None]
        sent.update(values)
        assert invoke(watcher, "same", values) == values
    del settled, values

    def is_freed():
        invoke(watcher, "alive")
        gc.collect()
        return not sent

    assert within(20, is_freed)


def test_a_promise_that_crosses_again_settles_again(javascript):
    give, reason_of = javascript(
        "[((one) => () => one)(Promise.resolve(7)), (one) => one.catch((error) => error.message)]"
    )
    assert {give().result(20) for _ in range(200)} == {7}
    (failed := Future()).set_exception(ValueError("no"))
    assert [reason_of(failed).result(20) for _ in range(3)] == ["no"] * 3
