"""What code does when a member that it reads is undefined. docs/checks.md states the rule."""

import re
from collections.abc import Iterable
from enum import IntEnum

from tree_sitter import Node

from dshrig.checks.tripwires.constants import TYPE_TESTS, is_called, is_constant, is_looked_into
from dshrig.checks.tripwires.source import occurrences
from dshrig.javascript.parameters import definition, is_ignored
from dshrig.javascript.syntax import (
    ACCESSES,
    EXITS,
    FUNCTIONS,
    WRAPPERS,
    above,
    arguments,
    enclosing,
    field,
    field_text,
    is_assigned,
    is_assignment,
    is_optional,
    outermost,
    parts,
    text,
    unwrapped,
)

_ACCESSES = (*ACCESSES, "call_expression")
_COMPARISONS = ("==", "===", "!=", "!==", "instanceof", "<", ">", "<=", ">=")
_NOTHING = ("undefined", "null", "void0")
_EMPTY = ("[]", "{}", "''", '""', "``", "0", "false", "!1", "newMap()", "newSet()", "newMap", "newSet")
LOGS = re.compile(
    r"(\w*log(ger)?|console|trace|debug|dbg|diag|info|warn(ing)?|error)(?![a-z])\w*", re.IGNORECASE
)
_LOG_METHOD = re.compile(r"(console|log|logger)\??\.(trace|debug|log|info|warn|error)$", re.IGNORECASE)
# A call that tells somebody does none of the work.
_COMPLAINT = re.compile(r"toast|alert|warn|error|fail|^(\w+\??\.)*log\w*$", re.IGNORECASE)
_ASKS_IF_MISSING = re.compile(r"^\((![\w$]+|[\w$]+===?(undefined|void0))(\)$|\|\|)")
_SETS_FLAG = re.compile(r"[\w$.#]+=(true|!0);?")
_MAX_CALLERS = 2
_MAX_VARIABLES = 6


class Outcome(IntEnum):
    # Also where the value is only logged, or not used at all.
    FALLS_BACK = -1
    # A constant stands in for a method's answer, which may have been empty where the method was there.
    DEFAULTS = 0
    # It tests for the member, and leaves the work undone with nothing in its place.
    SKIPS = 1
    # It goes on with undefined or an empty value, or throws.
    LOSES = 2

    @property
    def is_served(self) -> bool:
        return self < Outcome.SKIPS


def outcome(read: Node, successors: Iterable[str] = ()) -> Outcome:
    function = enclosing(read, *FUNCTIONS)
    tokens = (token for name in successors for token in occurrences(function, name.rpartition(".")[2]))
    if any(token.type != "identifier" for token in tokens):
        return Outcome.FALLS_BACK
    if text(field(read, "operator")) == "in":
        found = _tested(read, False, 0)
    else:
        found = _bound(read, 0) if read.type.endswith("pattern") else _undefined(read, 0)
    if found is Outcome.LOSES:
        found = Outcome.FALLS_BACK if _is_rescued(read) else _kept_default(read)
    if found is Outcome.DEFAULTS and not is_called(read):
        # A constant can take the place of a plain value, but not of what is worked out from the host's data.
        is_data = read.type != "call_expression" and is_looked_into(read)
        return Outcome.SKIPS if is_data else Outcome.FALLS_BACK
    return found


def _undefined(node: Node, depth: int, in_chain: bool = False) -> Outcome:
    """Follow an expression whose value is undefined. `in_chain` is set past a `?.`."""
    parent = node.parent
    if parent is None:
        return Outcome.LOSES
    if _is_dropped(node):
        return Outcome.FALLS_BACK
    operator = text(field(parent, "operator"))
    match parent.type:
        case kind if kind in WRAPPERS:
            return _undefined(parent, depth)
        case "member_expression" if is_import(node) and text(field(parent, "property")) == "catch":
            handler = next(iter(arguments(parent.parent or parent)), None)
            return _instead(field(handler, "body") or handler, parent.parent or parent, depth)
        case kind if kind in _ACCESSES and parent.children[0] == node:
            is_safe = in_chain or is_optional(parent)
            return _undefined(parent, depth, in_chain=True) if is_safe else Outcome.LOSES
        case "binary_expression" if operator in ("??", "||") and field(parent, "left") == node:
            return _instead(field(parent, "right"), parent, depth)
        case "binary_expression" if operator == "&&" and field(parent, "left") == node:
            return _guarded(parent, depth)
        case "binary_expression" if operator in ("??", "||", "&&"):
            found = _undefined(parent, depth)
            # It was only the second choice.
            return Outcome.FALLS_BACK if found is Outcome.DEFAULTS and operator != "&&" else found
        case "binary_expression" if operator in _COMPARISONS:
            other = field(parent, "right" if field(parent, "left") == node else "left")
            # To compare it with another value is to use it.
            if other and other.type in ("identifier", *ACCESSES) and operator != "instanceof":
                return Outcome.LOSES
            return _tested(parent, _compares_true(parent, _NOTHING), depth)
        case "unary_expression" if operator == "typeof" and parent.parent:
            names = ("'undefined'", '"undefined"')
            return _tested(parent.parent, _compares_true(parent.parent, names), depth)
        case "unary_expression" if operator == "!":
            return _tested(parent, True, depth)
        case "ternary_expression" if field(parent, "condition") != node:
            return _undefined(parent, depth)
        case "ternary_expression" | "if_statement" | "while_statement":
            return _tested(node, False, depth)
        case "arguments" if parent.parent and _is_test(parent.parent):
            return _tested(parent.parent, False, depth)
        case _ if _is_only_logged(node):
            return Outcome.FALLS_BACK
        case "return_statement":
            return _returned(parent, Outcome.LOSES, depth)
        case "variable_declarator":
            return _variable(field(parent, "name"), depth)
        case _ if is_assigned(node):
            return Outcome.FALLS_BACK
        case "assignment_expression":
            return _variable(field(parent, "left"), depth)
        case "expression_statement":
            return Outcome.SKIPS
    return Outcome.LOSES


def _guarded(conjunction: Node, depth: int) -> Outcome:
    """`member && ...` is a test, so it only loses by what follows it or by the branch that it picks."""
    outer = (one for one in above(conjunction) if one.type not in WRAPPERS)
    user = next((one for one in outer if field_text(one, "operator") != "&&"), conjunction)
    chooses = user.type in ("binary_expression", "unary_expression", "ternary_expression", "if_statement")
    return min(Outcome.LOSES if chooses else Outcome.SKIPS, _undefined(conjunction, depth))


def _instead(alternative: Node | None, whole: Node, depth: int) -> Outcome:
    if _compact(alternative) in _NOTHING:
        return _undefined(whole, depth)
    if _gives_up(alternative):
        return Outcome.SKIPS
    found = _taking(alternative)
    is_placeholder = found is Outcome.DEFAULTS and _logs(enclosing(whole, "statement", "declaration"))
    return Outcome.FALLS_BACK if is_placeholder else found


def _logs(statement: Node, hops: int = 1) -> bool:
    """Whether it is a call of a logger, or of a helper that only calls one."""
    if statement.type == "try_statement":
        return all(_logs(one, hops) for one in _statements(field(statement, "body")))
    call = parts(statement)[0] if statement.type == "expression_statement" else statement
    if not (callee := field(call, "function")):
        return False
    body = _statements(field(definition(callee), "body")) if hops else []
    is_helper = bool(body) and all(_logs(one, hops - 1) for one in body)
    return is_helper or any(map(LOGS.fullmatch, re.split(r"\??\.", text(callee))))


def _taking(value: Node | None) -> Outcome:
    if _is_empty(value):
        return Outcome.LOSES
    return Outcome.DEFAULTS if is_constant(value) else Outcome.FALLS_BACK


def _gives_up(value: Node | None) -> bool:
    """A function that only throws, or a further choice between such and nothing."""
    value = value and unwrapped(value)
    if value and value.type == "ternary_expression":
        branches = (field(value, side) for side in ("consequence", "alternative"))
        return all(_compact(one) in _NOTHING or _gives_up(one) for one in branches)
    body = _statements(field(value, "body")) if value and value.type in FUNCTIONS else []
    return [one.type for one in body] == ["throw_statement"]


def _returned(statement: Node, found: Outcome, depth: int) -> Outcome:
    """A helper may leave the fallback to its callers, which must then all have one."""
    function = enclosing(statement, *FUNCTIONS)
    name = field(function, "name") or field(function.parent, "name")
    if name is None or depth >= _MAX_CALLERS:
        return found
    tokens = occurrences(enclosing(function), text(name))
    callees = (token.parent if token.type == "property_identifier" else token for token in tokens)
    calls = [one.parent for one in callees if one and one.parent and field(one.parent, "function") == one]
    return min(found, max((_undefined(call, depth + 1) for call in calls), default=found))


def _tested(test: Node, holds: bool, depth: int) -> Outcome:
    """Follow a test of the member, given what it comes to."""
    parent = test.parent
    if parent is None:
        return Outcome.FALLS_BACK
    operator = text(field(parent, "operator"))
    match parent.type:
        case "parenthesized_expression":
            return _tested(parent, holds, depth)
        case "unary_expression" if operator == "!":
            return _tested(parent, not holds, depth)
        case "binary_expression" if operator in ("&&", "||"):
            if field(parent, "right") == test or holds == (operator == "||"):
                return _tested(parent, holds, depth)
            # `gone || more` and `missing && more` leave it to the rest.
            return _instead(field(parent, "right"), parent, depth)
        case "expression_statement":
            return Outcome.SKIPS
        case "variable_declarator" if depth < _MAX_VARIABLES:
            uses = _later_uses(field(parent, "name"))
            return min((_tested(use, holds, depth + 1) for use in uses), default=Outcome.FALLS_BACK)
        case "ternary_expression" if field(parent, "condition") == test:
            taken = field(parent, "consequence" if holds else "alternative")
            # Two constants are names for the two hosts.
            if all(is_constant(field(parent, side)) for side in ("consequence", "alternative")):
                return Outcome.FALLS_BACK
            # Having tested, it knows that it may hold nothing.
            cap = Outcome.SKIPS if _compact(taken) in _NOTHING else Outcome.LOSES
            return min(cap, _instead(taken, parent, depth))
        case "if_statement":
            return _branch(parent, holds, depth)
    return Outcome.FALLS_BACK


def _branch(statement: Node, holds: bool, depth: int) -> Outcome:
    taken = _statements(field(statement, "consequence" if holds else "alternative"))
    left_out = _statements(field(statement, "alternative" if holds else "consequence"))
    if not taken and any(one.type in EXITS for one in left_out):
        taken = _following(statement)
    work = [one for one in taken if not _only_complains(one)]
    if not work:
        return _without(statement, left_out)
    if work[0].type not in EXITS:
        return Outcome.FALLS_BACK
    if work[0].type != "return_statement":
        return Outcome.SKIPS
    value = next(iter(parts(work[0])), None)
    if value is None or _compact(value) in (*_NOTHING, "false", "!1"):
        return _returned(work[0], Outcome.SKIPS, depth)
    return _taking(value)


def _without(statement: Node, left_out: list[Node]) -> Outcome:
    """What is left out may only log, or set a variable that gets a value in another way."""
    if all(map(_only_complains, left_out)):
        return Outcome.FALLS_BACK
    siblings = [one for one in parts(statement.parent) if one != statement]
    branches = [inner for one in siblings for inner in _statements(field(one, "consequence"))]
    others = _assigned([*siblings, *branches])
    return min([Outcome.SKIPS, *(_taking(others[name]) for name in _assigned(left_out) if name in others)])


def _only_complains(statement: Node) -> bool:
    call = next(iter(parts(statement)), None) if statement.type == "expression_statement" else None
    callee = text(field(call, "function"))
    return bool(_COMPLAINT.search(callee) or _LOG_METHOD.search(callee))


def is_import(node: Node) -> bool:
    return text(field(node, "function")) in ("import", "require")


def _bound(pattern: Node, depth: int) -> Outcome:
    """For `{ key }`, `{ key: name }` and either with a default."""
    target = field(pattern, "value") or pattern
    for holder in (target, pattern.parent):
        if holder and holder.type.endswith("assignment_pattern"):
            return Outcome.LOSES if _is_empty(field(holder, "right")) else Outcome.FALLS_BACK
    return _variable(target, depth)


def _variable(name: Node | None, depth: int) -> Outcome:
    """The best of its later uses, since one test guards the rest."""
    if name is None or name.type in ("object_pattern", "array_pattern"):
        return Outcome.LOSES
    if depth >= _MAX_VARIABLES:
        return Outcome.FALLS_BACK
    found = []
    for use in _later_uses(name):
        found.append(_undefined(use, depth + 1))
        # Nothing after a guard that leaves runs without the member.
        statement = enclosing(use, "statement", "declaration")
        is_beside = statement.parent == enclosing(name, "statement", "declaration").parent
        leaves = any(one.type in EXITS for one in _statements(field(statement, "consequence")))
        if is_beside and leaves and _ASKS_IF_MISSING.search(_compact(field(statement, "condition"))):
            break
    return min(found, default=Outcome.FALLS_BACK)


def _later_uses(name: Node | None) -> list[Node]:
    if name is None:
        return []
    if name.type == "member_expression":
        return _uses_in(enclosing(name, "class_body"), name)
    # What is only assigned here belongs to an outer scope.
    uses = _uses_in(enclosing(name, *FUNCTIONS), name)
    return _uses_in(enclosing(name), name) if not uses and is_assigned(name) else uses


def _uses_in(scope: Node, name: Node) -> list[Node]:
    is_field = name.type == "member_expression"
    tokens = occurrences(scope, text(field(name, "property") or name))
    return [
        use
        for token in tokens
        if (use := token.parent if is_field else token) and use.start_byte > name.end_byte
        if text(use) == text(name) and use.type not in ("property_identifier", "string_fragment")
        if not (_is_only_logged(use) or _is_dropped(use) or _is_cleared(use))
    ]


def _is_cleared(variable: Node) -> bool:
    return is_assigned(variable) and _compact(field(variable.parent, "right")) in _NOTHING


def _is_rescued(read: Node) -> bool:
    """Whether a `catch` right around it tries the same object another way."""
    statement = enclosing(read, "try_statement", *FUNCTIONS)
    handler, holder = field(statement, "handler"), field(read, "object")
    if not handler or read.start_byte > handler.start_byte:
        return False
    # A catch around a whole function only keeps its errors in, unless that starts by asking for a module.
    is_narrow = is_import(read) or len(_statements(field(statement, "body"))) == 1
    after = _statements(field(handler, "body"))
    if not after:
        leaves = any(one.type in EXITS for one in _statements(field(statement, "body")))
        # A flag that is set either way only notes that it has tried.
        after = [one for one in _following(statement) if leaves or not _SETS_FLAG.fullmatch(_compact(one))]
    return is_narrow and any(_does_work(one, text(holder)) for one in after)


def _kept_default(read: Node) -> Outcome:
    """A `try` that starts with it may only set a variable that has another value to go on with."""
    statement = enclosing(read, "try_statement", *FUNCTIONS)
    handler, body = field(statement, "handler"), _statements(field(statement, "body"))
    if not handler or not body or read.start_byte >= body[0].end_byte or not statement.parent:
        return Outcome.LOSES
    # Only a call or an access throws. A bare read would overwrite the default.
    if not read.parent or read.parent.type not in _ACCESSES:
        return Outcome.LOSES
    before = [one for one in parts(statement.parent) if one.end_byte <= statement.start_byte]
    others = _assigned([*before, *_statements(field(handler, "body"))])
    kept = (name for name in _assigned(body) if name in others and not _COMPLAINT.search(name))
    return min((_taking(others[name]) for name in kept), default=Outcome.LOSES)


def _assigned(statements: list[Node]) -> dict[str, Node]:
    sides = {"variable_declarator": ("name", "value"), "assignment_expression": ("left", "right")}
    setters = (part for statement in statements for part in parts(statement) if part.type in sides)
    pairs = ([field(part, side) for side in sides[part.type]] for part in setters)
    return {text(name): value for name, value in pairs if value}


def _is_only_logged(value: Node) -> bool:
    holders = ("template_substitution", "template_string", "pair", "object", "arguments")
    user = next((one for one in above(value) if one.type not in holders), None)
    callee = field(user, "function")
    return callee != value and bool(_LOG_METHOD.search(text(callee)))


def _is_dropped(value: Node) -> bool:
    """Whether it, or the default in its place, only goes to code of its own that ignores it."""
    user = outermost(value).parent
    if user and (field_text(user, "operator") in ("??", "||") or is_optional(user)):
        return _is_dropped(user)
    return is_ignored(value)


def _does_work(statement: Node, holder: str) -> bool:
    value = next(iter(parts(statement)), None)
    if value and is_assignment(value):
        value = field(value, "right")
    elif statement.type != "return_statement":
        return f"{holder}." in text(statement) and not _only_complains(statement)
    return value is not None and not _is_empty(value)


def _is_test(call: Node) -> bool:
    if text(field(call, "function")) in TYPE_TESTS:
        return True
    passed = ("parenthesized_expression", "unary_expression", "binary_expression")
    test = call
    while test.parent and test.parent.type in passed:
        test = test.parent
    return field(test.parent, "condition") == test


def _compares_true(comparison: Node, absent: tuple[str, ...]) -> bool:
    operator = text(field(comparison, "operator"))
    sides = {_compact(field(comparison, side)) for side in ("left", "right")}
    is_equal = not sides.isdisjoint(absent) and not (len(operator) == 3 and "null" in sides)
    return is_equal if operator.startswith("==") else operator.startswith("!=") and not is_equal


def _is_empty(value: Node | None) -> bool:
    value = value and unwrapped(value)
    if value and value.type == "arrow_function":
        return _is_empty(field(value, "body"))
    return _compact(value) in (*_EMPTY, *_NOTHING)


def _compact(node: Node | None) -> str:
    return "".join(text(node).split())


def _statements(node: Node | None) -> list[Node]:
    if node and node.type in ("else_clause", "statement_block"):
        return [statement for part in parts(node) for statement in _statements(part)]
    return [node] if node else []


def _following(statement: Node) -> list[Node]:
    siblings = parts(statement.parent)
    return [sibling for sibling in siblings if sibling.start_byte >= statement.end_byte]
