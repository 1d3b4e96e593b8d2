"""The policy, on the stand-in and on real hosts."""

import json
import sys
from contextlib import closing

import pytest

import dshrig_fakes.mcp_server
from dshrig.bridge.provider import RealProvider
from dshrig.hosts.obtain import obtain
from dshrig.reference.wolfram.policy import enforce, policy_table, public_name
from dshrig.seams.tools import Tool
from dshrig_fakes.host.provider import StandInProvider

SERVER = "my__wolfram"
LONG = "Long" * 20
OVERRIDES = {"TestReport": "deny", "a.b": "deny", LONG: "deny", "求值😀": "deny", "c.d": "allow"}
ALLOWED = ["WolframLanguageContext", "SymbolDefinition", "c.d"]
ASKED = [
    *("WolframLanguageEvaluator", "ReadNotebook", "WriteNotebook", "CodeInspector", "SubmitPaclet"),
    *("WolframAlpha", "WolframAlphaContext", "WolframContext"),
    *("Tomorrows", "constructor", "SymbolDefinition.", "x__SymbolDefinition", "c_d", LONG + "er"),
]
DENIED = [tool for tool, tier in OVERRIDES.items() if tier == "deny"]
EVALUATOR, DENIED_TOOL = public_name(SERVER, ASKED[0]), public_name(SERVER, DENIED[0])
FOREIGN = ["other", "mcp__other__WolframLanguageEvaluator", f"mcp__{SERVER}2__TestReport"]
ALLOW = {"kind": "allow"}


class Bench:
    """On a real host the names come from its own mcp-client, so they also check `public_name`."""

    def __init__(self, scope, folder):
        self.scope, self.agent, self.questions, self.answer = scope, scope.agent(), [], "rejected"
        scope.approvals(lambda request: self.questions.append(request.reason) or self.answer)
        tools, table = ALLOWED + ASKED + DENIED, policy_table(SERVER, OVERRIDES)
        scope.ctx.effect(lambda: enforce(scope.ctx.tools, table))
        if scope.name == "shim":
            self.register(public_name(SERVER, tool) for tool in tools)
        else:
            client = scope.ctx.import_plugin("@deepseek-ai/dsh-mcp-client")
            scope.ctx.plugin(client, self.server(folder, tools)).settled().result(60)
        self.register(FOREIGN)

    def server(self, folder, tools):
        page = [{"name": tool, "inputSchema": {"type": "object"}} for tool in tools]
        (folder / "plan.json").write_text(json.dumps({"pages": [page]}), "utf-8")
        args = ["-I", dshrig_fakes.mcp_server.__file__, str(folder / "plan.json"), str(folder / "log")]
        return {"transport": "stdio", "serverName": SERVER, "command": sys.executable, "args": args}

    def register(self, names):
        rest = {"description": "", "parameters": {"type": "object"}, "output_schema": {}}
        for name in names:
            self.scope.ctx.tools.register(Tool(name=name, execute=lambda *_: 1, render=lambda *_: [], **rest))

    def outcome(self, name, *, has_agent=True):
        """Whether it ran, and how many questions it took."""
        self.questions.clear()
        self.result = self.scope.ctx.tools.execute(name, {}, agent=self.agent if has_agent else None).result(
            60
        )
        assert self.result.error_code != "UNKNOWN_TOOL"
        return not self.result.is_error, len(self.questions)


@pytest.fixture(
    scope="module",
    params=[
        "shim",
        *(pytest.param(spec, marks=pytest.mark.real_host) for spec in ("npm:0.1.0-rc.8", "0.2.1-rc.2")),
    ],
)
def provider(request):
    is_shim = request.param == "shim"
    with closing(StandInProvider() if is_shim else RealProvider(obtain(request.param))) as provider:
        yield provider


@pytest.fixture
def bench(provider, tmp_path):
    with provider.scope() as scope:
        yield Bench(scope, tmp_path)


def test_tiers(bench):
    for bench.answer, runs in (("allowed-once", True), ("rejected", False), ("unavailable", False)):
        for tools, expected in ((ALLOWED, (True, 0)), (ASKED, (runs, 1)), (DENIED, (False, 0))):
            for tool in tools:
                assert (tool, bench.outcome(public_name(SERVER, tool))) == (tool, expected)
    assert [bench.outcome(name) for name in FOREIGN] == [(True, 0)] * len(FOREIGN)
    assert bench.outcome(EVALUATOR, has_agent=False) == (False, 0)


def test_a_later_decision_is_never_weakened(bench):
    bench.answer = "allowed-once"
    for tool in (EVALUATOR, public_name(SERVER, ALLOWED[0])):
        remove = bench.scope.ctx.tools.on_pre_execute(lambda *_: {"kind": "deny", "reason": "theirs"})
        assert (bench.outcome(tool), bench.result.error_message) == ((False, 0), "theirs")
        remove()
        remove = bench.scope.ctx.tools.on_pre_execute(lambda *_: {"kind": "ask", "reason": "theirs"})
        assert (bench.outcome(tool), bench.questions) == ((True, 1), ["theirs"])
        remove()


def test_a_malformed_later_decision_does_not_run_the_tool(bench):
    for decision in ({"kind": "deny"}, {"kind": "cancel"}, "deny", "allow", {}, [], None):
        remove = bench.scope.ctx.tools.on_pre_execute(lambda *_, decision=decision: decision)
        assert (decision, bench.outcome(EVALUATOR)) == (decision, (False, 0))
        remove()


def test_a_listener_that_allows_everything_gets_nothing_past(bench):
    bench.scope.ctx.tools.on_pre_execute(lambda *_: ALLOW)
    assert [bench.outcome(tool) for tool in (EVALUATOR, DENIED_TOOL)] == [(False, 1), (False, 0)]
    bench.scope.ctx.tools.on_pre_execute(lambda *_: ALLOW, prepend=True)
    assert bench.outcome(DENIED_TOOL) == bench.outcome(EVALUATOR) == (False, 0)
    assert "before anyone could be asked" in bench.result.error_message
    assert bench.outcome(FOREIGN[1]) == (True, 0)


def test_a_listener_that_overrules_can_answer_a_question_but_not_lift_a_denial(bench):
    bench.scope.ctx.tools.on_pre_execute(lambda _, rest: rest() and ALLOW, prepend=True)
    assert [bench.outcome(tool) for tool in (EVALUATOR, DENIED_TOOL)] == [(True, 0), (False, 0)]


def test_the_stricter_tier_wins_a_shared_public_name():
    twin = public_name("wolfram", "a.b").removeprefix("mcp__wolfram__")
    table = policy_table("wolfram", {"a.b": "deny", twin: "allow"})
    assert table["tools"]["mcp__wolfram__a_b_3dc63c17d8dc"]["kind"] == "deny"
