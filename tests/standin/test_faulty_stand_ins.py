"""Each fault in the stand-in fails the requirement that is meant for it."""

import inspect
from importlib import import_module

import pytest

from dshrig_fakes.host import agents, context, events, jobs, kernel, schema, shell_env, tools

Context, Fiber, Tools = context.StandInContext, kernel.StandInFiber, tools.StandInTools
add_listener, denial, take_disposers = events.Events.add, Tools._denial, Fiber._take_disposers


def always_append(self, event, listener, *, prepend):
    return add_listener(self, event, listener, prepend=False)


def deny_without_reason(self, call, decision):
    return denial(self, call, {"reason": "denied", **decision})


def find_for_anyone(self, job_id, _caller):
    return self._table.jobs[job_id]


def register_for_good(self, tool):
    self._table.tools[tool.name] = tool


FAULTS = {
    "effects.reverse-order": (Fiber, "_take_disposers", lambda self: take_disposers(self)[::-1]),
    "plugins.children-go-too": (Fiber, "_take_disposers", lambda _: []),
    "config.refused-first": (context, "_validated", lambda _, config: config),
    "provide.hidden-while-loading": (kernel.Kernel, "available", lambda self, name: self.services.get(name)),
    "events.once": (Context, "once", Context.on),
    "events.prepend": (events.Events, "add", always_append),
    "events.bail": (events, "is_answer", bool),
    "tools.owned": (Tools, "register", register_for_good),
    "tools.output-checked": (tools, "value_faults", lambda *_: []),
    "pre-execute.deny-without-reason": (Tools, "_denial", deny_without_reason),
    "approvals.no-service": (agents.Approvals, "refusal", lambda *_: None),
    "approvals.rejected": (agents.Approvals, "refusal", lambda *_: None),
    "schemas.keywords": (schema, "ANNOTATIONS", (*schema.ANNOTATIONS, "format")),
    "schemas.numbers": (schema, "is_number", lambda value: isinstance(value, int | float)),
    "jobs.owner-only": (jobs.StandInJobs, "_find", find_for_anyone),
    "jobs.kill": (jobs.Job, "cancel", lambda self, reason: self.hooks.cancel(reason)),
    "shell-env.names": (shell_env, "BUILT_IN", ()),
}
TOPICS = ("plugins", "effects", "events", "tools", "approvals", "schemas", "jobs", "shell_env")
REQUIREMENTS = {
    mark.kwargs["id"]: function
    for topic in TOPICS
    for function in vars(import_module(f"dshrig_conformance.host.test_{topic}")).values()
    if inspect.isfunction(function)
    for mark in getattr(function, "pytestmark", ())
}


def check(provider, requirement):
    with provider.scope() as scope, provider.bare_scope() as bare:
        fixtures = {"dsh_host": scope, "dsh_bare": bare, "jobs": scope.ctx.jobs(), "observed": dict}
        requirement(*(fixtures[name] for name in inspect.signature(requirement).parameters))


@pytest.mark.parametrize("requirement_id", FAULTS)
def test_a_fault_fails_its_requirement(stand_in, monkeypatch, requirement_id):
    check(stand_in, REQUIREMENTS[requirement_id])
    monkeypatch.setattr(*FAULTS[requirement_id])
    with pytest.raises((AssertionError, pytest.fail.Exception)):
        check(stand_in, REQUIREMENTS[requirement_id])
