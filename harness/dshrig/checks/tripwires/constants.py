"""Values that are the same on any host, and what they may stand in for."""

from tree_sitter import Node

from dshrig.checks.tripwires.source import occurrences
from dshrig.javascript.parameters import definition
from dshrig.javascript.syntax import (
    ACCESSES,
    FUNCTIONS,
    arguments,
    enclosing,
    field,
    literal,
    outermost,
    parts,
    runtime_parameters,
    text,
    unwrapped,
)

TYPE_TESTS = ("Array.isArray", "Boolean")


def is_constant(value: Node | None) -> bool:
    """A text or a number: written out, named, or looked up in a table of its own, as translations are."""
    if value is None:
        return False
    value = unwrapped(value)
    if value.type == "call_expression" and (given := arguments(value)) and all(map(literal, given)):
        return _is_lookup(definition(field(value, "function") or value))
    value = definition(value) or value
    return value.type == "number" or literal(value) is not None


def _is_lookup(function: Node | None) -> bool:
    body = field(function, "body")
    if not function or not body or function.type not in FUNCTIONS:
        return False
    statements = parts(body) if body.type == "statement_block" else [body]
    key = next(iter(runtime_parameters(function)), None)
    return len(statements) == 1 and f"[{text(key)}]" in text(body)


def is_called(read: Node) -> bool:
    return any(field(one.parent, "function") == one for one in _mentions(read))


def is_looked_into(read: Node) -> bool:
    """Whether its function works something out from it, and does not only take it as it is."""
    return any(_looks_into(one.parent, one) for one in _mentions(read) if one.parent)


def _looks_into(user: Node, value: Node) -> bool:
    if user.type == "arguments":
        return text(field(user.parent, "function")) not in TYPE_TESTS
    is_object = user.type in ACCESSES and field(user, "object") == value
    return is_object or user.type in ("spread_element", "for_in_statement")


def _mentions(read: Node) -> list[Node]:
    """Each read of the same member in its function, and of the variable that holds it."""
    function, holder = enclosing(read, *FUNCTIONS), outermost(read).parent
    key = text(field(read, "property"))
    found = [one.parent for one in occurrences(function, key) if one.parent] if key else [read]
    found = [one for one in found if text(one).replace("?.", ".") == text(read).replace("?.", ".")]
    if read.type.endswith("pattern"):
        found = list(occurrences(function, text(field(read, "value") or read)))
    elif holder and holder.type == "variable_declarator":
        found += occurrences(function, text(field(holder, "name")))
    return [outermost(one) for one in found if one.type != "property_identifier"]
