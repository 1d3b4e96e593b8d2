"""Generated jobs, decisions and shell variables have the same results on the stand-in and on DSH."""

import re
from concurrent.futures import Future

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from dshrig.seams.basics import SeamError
from dshrig.seams.jobs import JobHooks, JobOutcome
from dshrig_conformance.host.plugin_samples import DEADLINE, call, watch_tool
from dshrig_conformance.host.test_jobs import DEADLINE_MS, Stream
from dshrig_conformance.host.test_shell_env import collect

pytestmark = pytest.mark.real_host
seeded = settings(max_examples=40, deadline=None, derandomize=True, database=None)

texts = st.sampled_from([None, "", "one", "二"])
outputs = st.sampled_from(["", "out", "é" * 70_000, "€" * 90_000])
callers = st.sampled_from(["owner", "owner", "owner", "owner's id", "stranger", "nobody"])
asks = st.lists(st.tuples(st.just("read"), callers) | st.tuples(st.just("kill"), callers, texts), max_size=4)
outcomes = st.none() | st.builds(JobOutcome, st.sampled_from(["killed", "completed", "failed"]), texts, texts)


def attempt(act, *args):
    try:
        result = repr(act(*args))
    except SeamError as error:
        result = str(error)
    return re.sub(r"\b[0-9a-f]{16}\b", "<random>", result)


def life_of_a_job(provider, is_owned, streamed, before, outcome, after):
    """It writes as it starts and as it ends, when a host that polls is sure to look."""
    with provider.bare_scope() as scope:
        jobs, owner = scope.ctx.jobs(), scope.agent()
        jobs.attach_controller("dshrig")
        agents = {"owner": owner, "owner's id": owner.id, "stranger": scope.agent(), "nobody": None}
        done, reasons, stream = Future(), [], streamed and Stream(streamed[0])
        hooks = JobHooks(cancel=reasons.append, done=done, read_output=stream)
        job = jobs.start("sample", "label", lambda: hooks, owner=owner if is_owned else None)

        def ask(steps):
            return [attempt(getattr(jobs, act), job, agents[who], *rest) for act, who, *rest in steps]

        trace = ask(before)
        if stream:
            stream.unread.append(streamed[1])
        done.set_result(outcome) if outcome else done.set_exception(SeamError("sample failure"))
        jobs.wait(job, DEADLINE_MS, owner).result(DEADLINE)
        return trace, ask([*after, ("read", "owner"), ("read", "owner")]), reasons


@seeded
@given(st.tuples(st.booleans(), st.none() | st.tuples(outputs, outputs), asks, outcomes, asks))
@example((True, None, [("kill", "owner", "one"), ("kill", "owner", None)], JobOutcome("killed"), []))
@example((False, ("é" * 70_000, "é" * 70_000), [], JobOutcome("completed", output="one"), []))
def test_a_job_lives_the_same_life(stand_in, real, life):
    assert life_of_a_job(stand_in, *life) == life_of_a_job(real, *life)


decisions = st.fixed_dictionaries(
    {"kind": st.sampled_from(["allow", "deny", "deny", "ask", "cancel", "other"])},
    optional={"reason": st.sampled_from(["", "why"]), "info": st.sampled_from([{}, {"code": "NO"}])},
)
answers = st.sampled_from([None, "allowed-once", "rejected", "cancelled", "unavailable"])


def fate_of_a_call(provider, decision, answer, verdict, has_agent):
    with provider.bare_scope() as scope:
        trace = watch_tool(scope)
        scope.ctx.tools.on_pre_execute(lambda *_: decision)
        scope.ctx.tools.guard(lambda _: trace.append("guard") or verdict)
        if answer:
            scope.approvals(lambda request: trace.append(request) or answer)
        return call(scope, agent=scope.agent() if has_agent else None), trace


@settings(seeded, max_examples=80)
@given(st.tuples(decisions, answers, st.sampled_from([None, "guarded"]), st.booleans()))
@example(({"kind": "cancel"}, None, None, False))
@example(({"kind": "deny", "reason": "why", "info": {"code": "NO"}}, None, None, False))
def test_a_decision_has_the_same_effect(stand_in, real, case):
    assert fate_of_a_call(stand_in, *case) == fate_of_a_call(real, *case)


keys = st.sampled_from(["A", "A_B", "A1", "a", "HOME", "PROFILE", "PROFILE_DIR", "SESSION_JSONL"])
contributors = st.tuples(
    st.sampled_from(["a", "b", "c", "session-persistence"]), st.lists(keys.map("DSH_{}".format), max_size=2)
)


def variables_after(provider, registrations):
    def register(name, keys):
        described = dict.fromkeys(keys, "A sample.")
        shell_env.register(name, described, lambda _: described)

    with provider.bare_scope() as scope:
        shell_env = scope.ctx.shell_env()
        refusals = [attempt(register, *one) for one in registrations]
        return refusals, shell_env.variables(), list(collect(scope, scope.agent()))


@seeded
@given(st.lists(contributors, max_size=4))
@example([("a", ["DSH_PROFILE"]), ("b", ["DSH_SESSION_JSONL"])])
def test_the_same_variables_are_taken(stand_in, real, registrations):
    assert variables_after(stand_in, registrations) == variables_after(real, registrations)
