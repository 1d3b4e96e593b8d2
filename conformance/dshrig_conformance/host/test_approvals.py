"""`tools/pre-execute`, guards and approvals: what lets a tool run."""

from collections.abc import Callable

from dshrig.seams.context import Context
from dshrig.seams.provider import Scope
from dshrig.seams.tools import ApprovalAnswer, ApprovalRequest, Decision, ToolCall
from dshrig_conformance.host.plugin_samples import DEADLINE, TOOL, call, fail, mount, noting, watch_tool
from dshrig_conformance.requirement import Observed, requirement

TOOLS = "packages/core/tools/src/index.ts"
ASK = {"kind": "ask", "reason": "it writes"}


def deciding(scope: Scope, decision: Decision) -> list[str]:
    """Registers the sample tool behind a listener that always decides so. The list notes each run."""
    scope.ctx.tools.on_pre_execute(lambda *_: decision, prepend=True)
    return watch_tool(scope)


def message_after(scope: Scope, answer: ApprovalAnswer) -> str:
    trace = deciding(scope, ASK)
    scope.approvals(lambda _: answer)
    result = call(scope, agent=scope.agent())
    assert (result.is_error, trace) == (True, [])
    return result.text


@requirement("pre-execute.chain", source=TOOLS)
def test_listeners_nest_and_end_in_allow(dsh_bare: Scope) -> None:
    """The first listener is outermost, `prepend` goes before it, and the chain ends in allow."""
    trace = watch_tool(dsh_bare)

    def passing(name: str) -> Callable[[ToolCall, Callable[[], Decision]], Decision]:
        def listener(_: ToolCall, rest: Callable[[], Decision]) -> Decision:
            trace.append(name)
            decision = rest()
            trace.append(f"{name} {decision['kind']}")
            return decision

        return listener

    dsh_bare.ctx.tools.on_pre_execute(passing("a"))
    dsh_bare.ctx.tools.on_pre_execute(passing("b"))
    dsh_bare.ctx.tools.on_pre_execute(passing("c"), prepend=True)
    call(dsh_bare)
    assert trace == ["c", "a", "b", "b allow", "a allow", "c allow", "tool"]


@requirement("pre-execute.allow-skips-rest", source=TOOLS)
def test_an_allow_hides_later_listeners(dsh_host: Scope) -> None:
    """A listener that allows without calling `next` runs the tool past a later one that would deny."""
    trace = deciding(dsh_host, {"kind": "allow"})
    dsh_host.ctx.tools.on_pre_execute(noting(trace, "later", {"kind": "deny", "reason": "no"}))
    assert (call(dsh_host).is_error, trace) == (False, ["tool"])


@requirement("pre-execute.sees-unknown-tools", source=TOOLS)
def test_a_listener_sees_every_call(dsh_host: Scope) -> None:
    """A listener gets the name and arguments of a call, even to a tool that does not exist."""
    seen: list[object] = []

    def listener(pending: ToolCall, rest: Callable[[], Decision]) -> Decision:
        seen.append((pending.name, pending.arguments))
        return rest()

    dsh_host.ctx.tools.on_pre_execute(listener, prepend=True)
    call(dsh_host, {"n": 1})
    assert seen == [(TOOL, {"n": 1})]


@requirement("pre-execute.deny", source=TOOLS)
def test_a_denial_stops_the_tool(dsh_host: Scope, observed: Observed) -> None:
    """A denial with a reason gives an error result with that reason, and the tool does not run."""
    trace = deciding(dsh_host, {"kind": "deny", "reason": "not here"})
    result = call(dsh_host)
    observed(result=result)
    assert (result.is_error, result.text, trace) == (True, "Error: not here", [])


@requirement("pre-execute.deny-with-info", source=TOOLS)
def test_a_denial_may_carry_a_code(dsh_host: Scope, observed: Observed) -> None:
    """A denial that has `info` beside its reason still gives that reason."""
    trace = deciding(dsh_host, {"kind": "deny", "reason": "not here", "info": {"name": "No", "code": "NO"}})
    result = call(dsh_host)
    observed(error_code=result.error_code)
    assert (result.text, trace) == ("Error: not here", [])


@requirement("pre-execute.cancel", source=TOOLS)
def test_a_cancellation_stops_the_tool(dsh_host: Scope, observed: Observed) -> None:
    """`{kind: 'cancel'}` with a reason gives an error result, and the tool does not run."""
    trace = deciding(dsh_host, {"kind": "cancel", "reason": "not now"})
    result = call(dsh_host)
    observed(text=result.text, error_code=result.error_code)
    assert (result.is_error, trace) == (True, [])


@requirement("pre-execute.deny-without-reason", source=TOOLS)
def test_a_denial_without_a_reason_runs_the_tool(dsh_host: Scope) -> None:
    """`{kind: 'deny'}` with no reason denies nothing: the tool runs."""
    trace = deciding(dsh_host, {"kind": "deny"})
    assert (call(dsh_host).is_error, trace) == (False, ["tool"])


@requirement("pre-execute.bare-string", source=TOOLS)
def test_the_word_deny_runs_the_tool(dsh_host: Scope) -> None:
    """The bare string `'deny'` denies nothing: the tool runs."""
    trace = deciding(dsh_host, "deny")
    assert (call(dsh_host).is_error, trace) == (False, ["tool"])


@requirement("pre-execute.no-decision", source=TOOLS)
def test_no_decision_stops_the_tool(dsh_host: Scope) -> None:
    """A listener that returns nothing gives an error result, and the tool does not run."""
    trace = deciding(dsh_host, None)
    assert (call(dsh_host).is_error, trace) == (True, [])


@requirement("pre-execute.throws", source=TOOLS)
def test_a_failing_listener_stops_the_tool(dsh_host: Scope) -> None:
    """A listener that throws gives an error result, and the tool does not run."""
    trace = watch_tool(dsh_host)
    dsh_host.ctx.tools.on_pre_execute(fail)
    assert (call(dsh_host).text, trace) == ("Error: sample failure", [])


@requirement("pre-execute.owned", source=TOOLS)
def test_a_policy_goes_with_its_plugin(dsh_host: Scope) -> None:
    """Listeners and guards are removed with the plugin that added them."""
    trace = watch_tool(dsh_host)

    def policy(ctx: Context) -> None:
        ctx.tools.on_pre_execute(lambda *_: {"kind": "deny", "reason": "listener"})
        ctx.tools.guard(lambda _: "guard")

    fiber = mount(dsh_host.ctx, policy, "tools")
    assert call(dsh_host).is_error
    fiber.dispose().result(DEADLINE)
    assert (call(dsh_host).is_error, trace) == (False, ["tool"])


@requirement("guards.deny-after-allow", source=TOOLS)
def test_a_guard_overrules_an_allow(dsh_host: Scope) -> None:
    """After an allow, the first guard that gives a reason denies the call."""
    trace = deciding(dsh_host, {"kind": "allow"})
    dsh_host.ctx.tools.guard(lambda _: None)
    dsh_host.ctx.tools.guard(lambda _: "first")
    dsh_host.ctx.tools.guard(lambda _: "second")
    assert (call(dsh_host).text, trace) == ("Error: first", [])


@requirement("guards.deny-after-approval", source=TOOLS)
def test_a_guard_overrules_an_approval(dsh_host: Scope) -> None:
    """A guard denies a call that a person has approved."""
    dsh_host.ctx.tools.guard(lambda _: "guarded")
    assert message_after(dsh_host, "allowed-once") == "Error: guarded"


@requirement("guards.skipped-by-malformed-decision", source=TOOLS)
def test_a_malformed_decision_skips_the_guards(dsh_host: Scope) -> None:
    """A decision of an unknown kind, with no reason, runs the tool without asking any guard."""
    trace = deciding(dsh_host, {"kind": "allowed"})
    dsh_host.ctx.tools.guard(lambda _: "guarded")
    assert (call(dsh_host).is_error, trace) == (False, ["tool"])


@requirement("approvals.no-service", source=TOOLS)
def test_ask_denies_without_a_service(dsh_bare: Scope) -> None:
    """With no approval service, an ask is a denial with the ask's reason."""
    trace = deciding(dsh_bare, ASK)
    assert (call(dsh_bare).text, trace) == ("Error: it writes", [])


@requirement("approvals.no-service-no-reason", source=TOOLS)
def test_ask_denies_without_a_service_or_a_reason(dsh_bare: Scope, observed: Observed) -> None:
    """With no approval service, an ask that has no reason is still a denial."""
    trace = deciding(dsh_bare, {"kind": "ask"})
    result = call(dsh_bare)
    observed(text=result.text)
    assert (result.is_error, trace) == (True, [])
    assert "requires approval" in result.text


@requirement("approvals.no-agent", source=TOOLS)
def test_ask_denies_without_an_agent(dsh_host: Scope) -> None:
    """An ask on a call that has no agent is a denial, even if the answer would be yes."""
    trace = deciding(dsh_host, ASK)
    dsh_host.approvals(lambda _: "allowed-once")
    assert "no agent" in call(dsh_host).text
    assert trace == []


@requirement("approvals.allowed-once", source=TOOLS)
def test_an_approval_covers_one_call(dsh_host: Scope) -> None:
    """`allowed-once` runs the tool. Each call is asked about anew, with the tool's name and the reason."""
    requests: list[ApprovalRequest] = []

    def allow(request: ApprovalRequest) -> ApprovalAnswer:
        requests.append(request)
        return "allowed-once"

    trace = deciding(dsh_host, ASK)
    dsh_host.approvals(allow)
    agent = dsh_host.agent()
    call(dsh_host, agent=agent)
    call(dsh_host, agent=agent)
    assert (trace, requests) == (["tool"] * 2, [ApprovalRequest(TOOL, "it writes")] * 2)


@requirement("approvals.rejected", source=TOOLS)
def test_a_rejection_denies(dsh_host: Scope, observed: Observed) -> None:
    """`rejected` denies the call, and says that the user did."""
    observed(text=(text := message_after(dsh_host, "rejected")))
    assert "the user rejected" in text


@requirement("approvals.cancelled", source=TOOLS)
def test_a_cancelled_approval_denies(dsh_host: Scope, observed: Observed) -> None:
    """`cancelled` denies the call, and says so."""
    observed(text=(text := message_after(dsh_host, "cancelled")))
    assert "was cancelled" in text


@requirement("approvals.unavailable", source=TOOLS)
def test_an_unavailable_approval_denies(dsh_host: Scope, observed: Observed) -> None:
    """`unavailable` denies the call, and says that there is no channel."""
    observed(text=(text := message_after(dsh_host, "unavailable")))
    assert "no approval channel" in text
