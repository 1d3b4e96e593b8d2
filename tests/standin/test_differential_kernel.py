"""Generated programs of mounts, effects and events leave the same trace on the stand-in and on DSH."""

from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dshrig.seams.basics import SeamError

pytestmark = pytest.mark.real_host

DEADLINE = 10
THROWS = "throws"
picks = st.integers(0, 7)
EVENT = "dshrig/a"
events = st.sampled_from([EVENT, EVENT, EVENT, "dshrig/b"])
services = st.sampled_from(["dshrigA", "dshrigB"])
answers = st.sampled_from([0, None, None, False, "", "yes", THROWS])
registrations = st.one_of(
    st.tuples(st.just("effect"), st.lists(st.sampled_from([None, None, None, THROWS]), max_size=3)),
    st.tuples(st.just("listen"), st.just("on"), events, st.booleans(), answers),
    st.tuples(st.just("listen"), st.just("once"), events, st.booleans(), answers),
    st.tuples(st.just("provide"), services),
)
dispatches = st.tuples(
    st.just("dispatch"), st.sampled_from(["emit", "bail", "serial", "parallel", "waterfall"]), events
)


def mounts(inner):
    return st.tuples(
        st.just("mount"),
        st.sampled_from(["function", "object", "class"]),
        st.sampled_from([[], [], [], ["dshrigA"], ["dshrigB"]]),
        st.lists(inner, max_size=4),
        st.sampled_from([None, None, None, THROWS]),
    )


plugins = mounts(st.one_of(registrations, dispatches, mounts(registrations)))
undos = st.tuples(st.sampled_from(["undo", "unmount"]), picks)
# The fixed ending shows whatever a program has left behind.
programs = st.builds(
    lambda first, then: [
        *first,
        *then,
        *(("dispatch", mode, EVENT) for mode in ("bail", "waterfall", "parallel")),
        *(("unmount", pick) for pick in range(3)),
        ("dispatch", "parallel", EVENT),
    ],
    st.lists(st.one_of(plugins, registrations), min_size=3, max_size=6),
    st.lists(st.one_of(plugins, registrations, dispatches, undos), min_size=2, max_size=6),
)


class Run:
    def __init__(self):
        self.trace, self.fibers, self.disposers = [], [], []

    def step(self, ctx, label, step):
        try:
            getattr(self, step[0])(ctx, label, *step[1:])
        except SeamError as error:
            self.trace.append((label, "threw", error.code))

    def noting(self, label, answer=None):
        def callback(*args):
            self.trace.append(label)
            if answer == THROWS:
                raise SeamError(label)
            return args[-1]() if args and answer is None else answer

        return callback

    def effect(self, ctx, label, endings):
        disposers = [self.noting(f"{label} undo {n}", ending) for n, ending in enumerate(endings)]
        self.disposers.append(ctx.effect(lambda: (disposer for disposer in disposers)))

    def listen(self, ctx, label, method, event, prepend, answer):
        self.disposers.append(getattr(ctx, method)(event, self.noting(label, answer), prepend=prepend))

    def provide(self, ctx, label, service):
        self.disposers.append(ctx.provide(service, label))
        self.trace.append((label, ctx.get(service)))

    def dispatch(self, ctx, label, mode, event):
        if mode in ("serial", "parallel"):
            # A plugin's own steps have dotted labels. They hold the host's thread, and so may not wait.
            if "." not in label:
                self.trace.append((label, repr(getattr(ctx, mode)(event).result(DEADLINE))))
        else:
            inner = [lambda *_: "inner"] if mode == "waterfall" else []
            self.trace.append((label, repr(getattr(ctx, mode)(event, *inner))))

    def mount(self, ctx, label, form, inject, body, ending):
        def apply(own, _config):
            for n, step in enumerate(body):
                self.step(own, f"{label}.{n}", step)
            self.noting(f"{label} applied", ending)()
            return self.noting(f"{label} undone")

        def construct(_self, own, config):
            apply(own, config)

        plugin = {
            "function": apply,
            "object": SimpleNamespace(apply=apply),
            "class": type("Plugin", (), {"__init__": construct}),
        }[form]
        plugin.inject = inject
        self.fibers.append(ctx.plugin(plugin))

    def undo(self, _ctx, _label, pick):
        if self.disposers:
            self.disposers[pick % len(self.disposers)]()

    def unmount(self, _ctx, _label, pick):
        if self.fibers:
            self.fibers[pick % len(self.fibers)].dispose().result(DEADLINE)


def trace_of(provider, program):
    run = Run()
    with provider.scope() as scope:
        for n, step in enumerate(program):
            run.step(scope.ctx, str(n), step)
            run.trace.append([scope.ctx.get("dshrigA"), *(fiber.state for fiber in list(run.fibers))])
        return list(run.trace)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(program=programs)
def test_a_program_leaves_the_same_trace(stand_in, real, program):
    assert trace_of(stand_in, program) == trace_of(real, program)
