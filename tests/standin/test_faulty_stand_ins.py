"""Each fault in the stand-in fails the requirement that is meant for it."""

import inspect
from importlib import import_module

import pytest

from dshrig.seams.jobs import JobOutcome, JobRead
from dshrig_fakes.host import agents, context, events, jobs, kernel, schema, shell_env, tools

Context, Fiber, Tools = context.StandInContext, kernel.StandInFiber, tools.StandInTools
add_listener, denial, take_disposers = events.Events.add, Tools._denial, Fiber._take_disposers
end_job = jobs.Job.end


def end_with_the_output_unread(self, outcome):
    end_job(self, outcome)
    self.output.read()


def the_profile_alone(_self, _call):
    return {"DSH_PROFILE": "web"}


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
    "jobs.private": (jobs.StandInJobs, "_find", find_for_anyone),
    "jobs.long-output": (jobs, "JobRead", lambda text, snapshot, _: JobRead(text[1:], snapshot)),
    "jobs.output-arrives": (jobs.Job, "end", end_with_the_output_unread),
    "jobs.kill-detail": (jobs.Job, "end", lambda self, outcome: end_job(self, JobOutcome(outcome.status))),
    "pre-execute.cancel": (Tools, "_admit", lambda *_: None),
    "pre-execute.deny-with-info": (Tools, "_denial", lambda *_: "denied"),
    "shell-env.profile": (shell_env.StandInShellEnv, "collect", the_profile_alone),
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
