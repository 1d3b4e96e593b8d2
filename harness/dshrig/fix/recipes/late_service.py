"""Wait for a service that a plugin looks for once, before the host has started it."""

import re

from tree_sitter import Node

from dshrig.fix.helper import styled
from dshrig.fix.job import Changes, Job
from dshrig.fix.reading import function_around, half, method_calls
from dshrig.fix.script import Script, written
from dshrig.javascript.syntax import above, arguments, field, field_text, literal, parts, text

# In a callback, each of these would mean something else.
_BOUND = ("return", "await", "yield", "var", "break", "continue")


def mend(job: Job) -> Changes:
    is_lost_route = (job.finding.rule, job.cause.what) == ("lost-contribution", "route")
    if not (is_lost_route or job.finding.rule == "early-lookup"):
        return
    service = "webServer" if is_lost_route else job.cause.name
    for script in half(job.draft, browser=False):
        for call, holder in method_calls(script, "get"):
            is_lookup = [*map(literal, arguments(call))] == [service] and holder.type == "identifier"
            lookup = next((one for one in above(call) if one.type == "lexical_declaration"), None)
            if not (is_lookup and lookup and (body := _guarded(script, lookup, call))):
                continue
            context, first = written(holder), parts(body)[0]
            opening = styled(script, f"{context}.inject(['{service}'], ({context}«: any») => {{")
            inner = f"\n{script.indent_of(first)}{written(lookup)}"
            yield script.edit(lookup.start_byte, body.start_byte + 1, opening + inner)
            yield script.after(body, styled(script, ");"))


def _guarded(script: Script, lookup: Node, call: Node) -> Node | None:
    """The block of `const server = ctx.get(...); if (server) { ... }` in `apply`, if only that uses it."""
    declarator, test, function = parts(lookup)[0], lookup.next_named_sibling, function_around(lookup)
    name, body = field_text(declarator, "name"), field(test, "consequence")
    if not (test and body and function and parts(body) and body.type == "statement_block"):
        return None
    is_plain = (
        len(parts(lookup)) == 1 and field(declarator, "value") == call and not field(test, "alternative")
    )
    is_test = re.fullmatch(
        rf"\({re.escape(name)}( !==? (undefined|void 0|null))?\)", text(field(test, "condition"))
    )
    uses = [one for one in script.words(name) if one.type.endswith("identifier") and function in above(one)]
    is_enclosed = all(lookup in above(one) or test in above(one) for one in uses)
    words = (one for word in _BOUND for one in script.words(word) if body in above(one))
    is_movable = all(function_around(one) != function for one in words)
    is_at_start = field_text(function, "name") == "apply" and lookup.parent == field(function, "body")
    return body if is_plain and is_test and is_enclosed and is_movable and is_at_start else None
