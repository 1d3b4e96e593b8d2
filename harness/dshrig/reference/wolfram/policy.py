"""Which of the kernel's tools need a person's approval."""

import hashlib
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Literal, TypedDict
from weakref import WeakKeyDictionary

from dshrig.seams.basics import AbortSignal, Disposer
from dshrig.seams.tools import Decision, Narrowed, ToolCall, Tools

# `allow` adds no question. It never overrules another policy.
Tier = Literal["allow", "ask", "deny"]

_ASKS = {
    "WolframLanguageEvaluator": "runs Wolfram code with no sandbox",
    "TestReport": "runs the code in test files",
    "WriteNotebook": "writes to any path",
    "ReadNotebook": "reads any path",
    "CodeInspector": "reads whole folders",
    **dict.fromkeys(("WolframAlpha", "WolframAlphaContext", "WolframContext"), "queries Wolfram|Alpha"),
    **dict.fromkeys(("CreateSymbolDoc", "EditSymbolDoc", "EditSymbolDocExamples"), "writes documentation"),
    "CheckPaclet": "reads a paclet's files",
    "BuildPaclet": "builds a paclet and writes files",
    "SubmitPaclet": "publishes a paclet",
}
DEFAULT_TIERS: dict[str, Tier] = {
    **dict.fromkeys(("WolframLanguageContext", "SymbolDefinition"), "allow"),
    **dict.fromkeys(_ASKS, "ask"),
}
_LONGEST_NAME = 64
_HASH_DIGITS = 12
_STOPPED = "another permission plugin stopped this call and gave no reason"
_SKIPPED = "this Wolfram tool needs approval, but another plugin allowed it before anyone could be asked"


class Rule(TypedDict):
    kind: Tier
    reason: str


class Table(TypedDict):
    prefix: str
    tools: dict[str, Rule]
    unlisted: Rule


def public_name(server_name: str, tool: str) -> str:
    """The name that mcp-client gives a tool. A hashed one cannot be read backwards."""
    joined = f"mcp__{server_name}__{tool}"
    # JavaScript replaces UTF-16 units, and there are two to a character past U+FFFF.
    plain = re.sub(r"[^A-Za-z0-9_-]", lambda odd: "__" if ord(odd[0]) > 0xFFFF else "_", joined)
    if plain == joined and len(plain) <= _LONGEST_NAME:
        return plain
    digest = hashlib.sha256(f"{server_name}\0{tool}".encode()).hexdigest()
    return f"{plain[: _LONGEST_NAME - _HASH_DIGITS - 1]}_{digest[:_HASH_DIGITS]}"


def policy_table(server_name: str, overrides: Mapping[str, Tier]) -> Table:
    tiers = {**DEFAULT_TIERS, **overrides}
    # Strictest last, so that it wins where two tools come to one public name.
    ordered = sorted(tiers, key=lambda tool: ("allow", "ask", "deny").index(tiers[tool]))
    return {
        "prefix": f"mcp__{server_name}__",
        "tools": {public_name(server_name, tool): _rule(tool, tiers[tool]) for tool in ordered},
        "unlisted": {"kind": "ask", "reason": "the Wolfram policy does not know this tool"},
    }


def _rule(tool: str, tier: Tier) -> Rule:
    reasons = {
        "allow": "is left to other policies",
        "ask": _ASKS.get(tool, "is set to need approval"),
        "deny": "is denied by the Wolfram policy",
    }
    return {"kind": tier, "reason": f"{tool} {reasons[tier]}"}


def enforce(tools: Tools, table: Table) -> Iterator[Disposer]:
    """An effect. The guard refuses what an outer listener lets past ours."""
    # A rejected call never reaches the guard, so its entry goes with its signal.
    asked: WeakKeyDictionary[AbortSignal, set[str]] = WeakKeyDictionary()

    def rule_for(call: ToolCall) -> Rule | None:
        if not call.name.startswith(table["prefix"]):
            return None
        rule = table["tools"].get(call.name, table["unlisted"])
        return None if rule["kind"] == "allow" else rule

    def listen(call: ToolCall, rest: Callable[[], Decision]) -> Decision:
        rule = rule_for(call)
        if rule is None:
            return rest()
        if rule["kind"] == "deny":
            return dict(rule)
        decision = _escalated(rest(), rule)
        if decision["kind"] == "ask":
            asked.setdefault(call.signal, set()).add(call.call_id)
        return decision

    def guard(call: ToolCall) -> str | None:
        rule = rule_for(call)
        if rule is None:
            return None
        if rule["kind"] == "deny":
            return rule["reason"]
        if call.call_id not in asked.get(call.signal, ()):
            return _SKIPPED
        asked[call.signal].remove(call.call_id)
        return None

    yield tools.guard(Narrowed(guard, table["prefix"]))
    yield tools.on_pre_execute(Narrowed(listen, table["prefix"]), prepend=True)


def _escalated(downstream: Decision, rule: Rule) -> Decision:
    decision = {"kind": "deny", **(downstream if isinstance(downstream, dict) else {})}
    if decision["kind"] == "allow":
        return dict(rule)
    if decision["kind"] == "ask" or isinstance(decision.get("reason"), str):
        return decision
    # The host runs a tool whose denial has no reason, and asks no guard.
    return {**decision, "reason": _STOPPED}
