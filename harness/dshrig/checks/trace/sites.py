"""Rewrite a script so that it tells `recorder.mjs` what each expression of interest comes to.

Nothing is moved or removed, and no line is added. Each expression is still evaluated once and in its place,
and its value is handed on as it is. What V8 quotes in an error, such as a callee, is left alone.
"""

import itertools
import json
import re
from collections.abc import Callable
from functools import partial
from typing import Literal

from msgspec import Struct
from tree_sitter import Node

from dshrig.javascript.syntax import (
    ACCESSES,
    EQUALITIES,
    FUNCTION_VALUES,
    FUNCTIONS,
    arguments,
    field_text,
    is_optional,
    key_node,
    literal,
    parts,
    plain_name,
    text,
    unwrapped,
)

# `recorder.mjs` takes what lies between them out of a function's text again.
OPEN, CLOSE = " /*{dshrig*/", "/*dshrig}*/"

# Hosts differ in which tools, models and texts they have, and that breaks nobody. These tell a form.
FORM = re.compile(
    r"(type|kind|role|status|state|event|mode|phase|reason|source|code|outcome|decision|form|tagName)\W*$",
    re.IGNORECASE,
)
_LINKS = (*ACCESSES, "call_expression")
_CHANGES = ("assignment_expression", "augmented_assignment_expression", "update_expression")
_BLOCKS = ("program", "statement_block")
_DEFINITIONS = {*FUNCTIONS, "variable_declarator"}
_NAMED, _RESULTS = ("identifier", "this"), ("call_expression", "parenthesized_expression")
# A method of a promise, and which of its arguments gets the error.
_HANDLERS = (("catch", 0), ("then", 1))
_STAND_INS = ("identifier", *FUNCTION_VALUES)
# By a node's type, the field that must stay as it is: it is assigned to, or V8 would quote it.
_UNTOUCHED = {
    **dict.fromkeys(_CHANGES[:2], "left"),
    "update_expression": "argument",
    "new_expression": "constructor",
    "pair_pattern": "value",
    "assignment_pattern": "left",
}
_HOLDS_UNTOUCHED = ("spread_element", "array_pattern", "rest_pattern", "class_heritage", "decorator")

Kind = Literal["read", "bind", "call", "test", "catch", "store", "give"]


class Site(Struct, frozen=True, array_like=True):
    # `bind`: a name in a pattern. `test`: a value that is compared with words. `give`: a result or a branch.
    kind: Kind
    line: int
    start: int
    end: int
    # Where the function around it starts.
    function: int
    # The members and functions that it names, from the left. For a test, the words.
    names: tuple[str, ...]
    # Its value is dropped or, for what is stored or given, is no variable's and no function.
    is_idle: bool = False
    # It is the object of a call that `?.` may skip.
    guards_call: bool = False
    # It calls a function that it lies in.
    is_recursive: bool = False


class Rewriter:
    def __init__(self, recorder: str, is_foreign: Callable[[Node], bool]) -> None:
        """`is_foreign` tells whether a statement is a bundled library's."""
        self.sites: list[Site] = []
        self._recorder, self._is_foreign = recorder, is_foreign
        self._insertions: list[tuple[int, str]] = []
        self._code = b""
        self._function = 0
        # Of the functions and variables whose definitions are being visited.
        self._defining: list[str] = []

    def rewritten(self, code: bytes, root: Node) -> bytes:
        self._code = code
        self._visit(root)
        pieces, done = [], 0
        for position, insertion in self._insertions:
            pieces += [code[done:position], f"{OPEN}{insertion}{CLOSE}".encode()]
            done = position
        return b"".join([*pieces, code[done:]])

    def _site(self, kind: Kind, node: Node, names: list[str], **flags: bool) -> int:
        place = (node.start_point[0] + 1, node.start_byte, node.end_byte, self._function)
        self.sites.append(Site(kind, *place, tuple(names), **flags))
        return len(self.sites) - 1

    def _around(self, node: Node, before: str, after: str, inside: Callable[[], None]) -> None:
        self._insertions.append((node.start_byte, before))
        inside()
        self._insertions.append((node.end_byte, after))

    def _tell(self, node: Node, site: int, inside: Callable[[], None], rest: str = "", how: str = "") -> None:
        self._around(node, f"{self._recorder}{how}({site},", f"{rest})", inside)

    def _awaited(self, node: Node) -> Node:
        """The tree may have another operator where the code has `await`."""
        is_operation = node.type in ("await_expression", "unary_expression")
        return parts(node)[0] if is_operation and self._code.startswith(b"await", node.start_byte) else node

    def _visit(self, node: Node, is_idle: bool = False) -> None:
        kind = node.type
        if self._awaited(node).type in _LINKS:
            self._chain(node, is_idle)
        elif kind in _CHANGES:
            target = node.child_by_field_name(_UNTOUCHED[kind]) or node
            value = node.child_by_field_name("right")
            is_idle = not value or value.type != "identifier"
            site = self._site("store", node, [text(key_node(target) or target)], is_idle=is_idle)
            self._tell(node, site, partial(self._children, node))
        elif kind in FUNCTIONS:
            outer, self._function = self._function, node.start_byte
            self._children(node)
            self._function = outer
        elif node.named_child_count:
            self._children(node)

    def _children(self, node: Node) -> None:
        self._defining.append(field_text(node, "name") if node.type in _DEFINITIONS else "")
        for index, child in enumerate(node.named_children):
            self._child(node, child, node.field_name_for_named_child(index))
        self._defining.pop()

    def _child(self, parent: Node, node: Node, role: str | None) -> None:
        kind = parent.type
        if node.type == "comment" or (kind in _BLOCKS and self._is_foreign(node)):
            return None
        if _is_untouched(parent, node, role):
            return self._inside(node)
        if role == "body" and kind == "catch_clause":
            return self._catch(parent, node)
        if role == "body" and (kind in FUNCTIONS or kind == "for_in_statement"):
            return self._body(parent, node)
        if words := _compared_with(parent, node, role):
            site = self._site("test", node, [literal(word) or text(word) for word in words])
            wanted = ",".join(map(text, words))
            rest = f",[{wanted}],{json.dumps(bool(FORM.search(text(node))))}"
            return self._tell(node, site, partial(self._visit, node), rest, ".test")
        is_alternative = (
            role == "right" and unwrapped(node).type in _STAND_INS and parent.children[1].type in ("??", "||")
        )
        if (
            kind == "return_statement"
            or (kind == "ternary_expression" and role != "condition")
            or is_alternative
        ):
            return self._give(node)
        if kind == "switch_statement" and role == "value":
            return self._child(parent, parts(node)[0], "subject")
        if node.type == "variable_declarator":
            return self._declarator(node)
        return self._visit(node, is_idle=kind == "expression_statement")

    def _give(self, node: Node) -> None:
        if node.type == "sequence_expression":
            return self._visit(node)
        site = self._site("give", node, [], is_idle=unwrapped(node).type not in _STAND_INS)
        return self._tell(node, site, partial(self._visit, node))

    def _chain(self, whole: Node, is_idle: bool, guards_call: bool = False) -> None:
        node = self._awaited(whole)
        root, links = _trailing_reads(*_links(node))
        names = [_name(link) for link in links if link.type != "call_expression"]
        has_call = len(names) < len(links)
        if not has_call:
            # Whether a list has that element is the host's content. What the element has is its form.
            names[:-1] = (_name(link) or _position(link) for link in links[:-1])
            if not all(names):
                return self._inside(node)
        start, path = text(root) if root.type == "identifier" else "", _path(links) if has_call else names
        guards = has_call and any(map(is_optional, links[: len(path) + 1]))
        is_recursive = bool(start and not names and start in self._defining)
        flags = {"is_idle": is_idle, "guards_call": guards or guards_call, "is_recursive": is_recursive}
        site = self._site("call" if has_call else "read", whole, [start, *names], **flags)
        # A result has no name by which the recorder could look into it.
        is_held = not has_call and root.type in _RESULTS
        holder = f"{self._recorder}.held" if is_held else text(root) if root.type in _NAMED else ""
        rest = f",{holder},{json.dumps(path)}" if holder and path and (guards or not has_call) else ""
        if is_held:
            inside = partial(self._around, root, f"{self._recorder}.hold(", ")", partial(self._visit, root))
            return self._tell(whole, site, inside, rest)
        return self._tell(whole, site, partial(self._inside, node), rest)

    def _inside(self, node: Node) -> None:
        """What lies in a chain, but not its links. A call before `?.` is a chain of its own."""
        if node.type == "parenthesized_expression" and parts(node)[0].type in (*ACCESSES, node.type):
            return self._inside(parts(node)[0])
        if node.type not in _LINKS:
            return self._visit(node)
        root, links = _links(node)
        if root.type == "call_expression":
            self._chain(root, False, any(link.type == "call_expression" for link in links))
        else:
            self._inside(root)
        for before, link in itertools.pairwise([root, *links]):
            if index := link.child_by_field_name("index"):
                self._visit(index)
            for position, given in enumerate(arguments(link)):
                if (_name(before), position) in _HANDLERS and given.type != "spread_element":
                    site = self._site("catch", node, [])
                    self._tell(given, site, partial(self._visit, given), how=".handler")
                else:
                    self._visit(given)
        return None

    def _catch(self, clause: Node, body: Node) -> None:
        error = clause.child_by_field_name("parameter")
        if error and error.type != "identifier":
            return self._visit(body)
        name = text(error) or f"{self._recorder}Error"
        if not error:
            self._insertions.append((body.start_byte, f"({name})"))
        site = self._site("catch", clause.prev_named_sibling or clause, [])
        self._insertions.append((body.start_byte + 1, f"{self._recorder}.caught({site},{name});"))
        return self._visit(body)

    def _body(self, owner: Node, body: Node) -> None:
        patterns = parts(owner.child_by_field_name("parameters")) or [
            owner.child_by_field_name("left") or owner
        ]
        is_loop = owner.type == "for_in_statement"
        is_expression = not is_loop and body.type != "statement_block"
        inside = partial(self._give if is_expression else self._visit, body)
        if not (told := ",".join(one for pattern in patterns for one in self._bound(pattern, "", []))):
            inside()
        elif is_loop or is_expression:
            # A loop's body may declare the same name again.
            self._around(body, *((f"{{{told};", "}") if is_loop else (f"({told},", ")")), inside)
        else:
            self._insertions.append((body.start_byte + 1, f"{told};"))
            inside()

    def _declarator(self, node: Node) -> None:
        self._children(node)
        pattern, value = node.child_by_field_name("name"), node.child_by_field_name("value")
        if pattern and value:
            root, links = _links(value)
            path = _path(links)
            is_plain = root.type in _NAMED and len(path) == len(links)
            if told := self._bound(pattern, text(root) if is_plain else "", path):
                # An empty pattern declares nothing, so it can stand in an `export` too.
                self._insertions.append((node.end_byte, f",{{}}=[{','.join(told)}]"))

    def _bound(self, pattern: Node, root: str, path: list[str]) -> list[str]:
        """What tells of each name in an object pattern, once it has its value."""
        pattern = (
            pattern.child_by_field_name("left") or pattern
            if pattern.type == "assignment_pattern"
            else pattern
        )
        told = []
        for member in parts(pattern) if pattern.type == "object_pattern" else ():
            member = member.child_by_field_name("left") or member
            key, value = key_node(member), member.child_by_field_name("value") or member
            value = value.child_by_field_name("left") or value
            if not key or key.type == "computed_property_name":
                continue
            keys = [*path, plain_name(key)]
            if value.type in ("identifier", "shorthand_property_identifier_pattern"):
                site = self._site("read" if root else "bind", member, keys[-1:])
                rest = f",{root},{json.dumps(keys)}" if root else ""
                told.append(f"{self._recorder}({site},{text(value)}{rest})")
            told += self._bound(value, root, keys)
        return told


def _is_untouched(parent: Node, node: Node, role: str | None) -> bool:
    kind = parent.type
    if kind in _HOLDS_UNTOUCHED or role == _UNTOUCHED.get(kind, ""):
        return True
    if kind == "variable_declarator":
        return role == "value" and parent.named_children[0].type != "identifier"
    if kind == "for_in_statement":
        return role != "body"
    return kind in ("unary_expression", "yield_expression") and bool(
        {"delete", "*"} & {one.type for one in parent.children[:2]}
    )


def _compared_with(parent: Node, node: Node, role: str | None) -> list[Node]:
    """The strings and named constants that it is tested against."""
    if node.type not in ("identifier", *ACCESSES):
        return []
    if role == "subject":
        cases = (case.child_by_field_name("value") for case in parts(parent.child_by_field_name("body")))
        return [case for case in cases if case and case.type == "string" and "\n" not in text(case)]
    if parent.type != "binary_expression" or parent.children[1].type not in EQUALITIES:
        return []
    other = parent.child_by_field_name("left" if role == "right" else "right")
    is_constant = other and other.type == "identifier" and len(text(other)) > 3 and text(other).isupper()
    return [other] if other and (is_constant or (other.type == "string" and "\n" not in text(other))) else []


def _links(node: Node) -> tuple[Node, list[Node]]:
    """A chain's start, and its accesses and calls from the left. One starts anew at `?.` after a call."""
    links: list[Node] = []
    while node.type in _LINKS and not (links and node.type == "call_expression" and is_optional(links[-1])):
        links.append(node)
        node = node.named_children[0]
    if links and node.type == "update_expression":
        raise SyntaxError("The grammar has run `i++` and the statement on the next line together.")
    return node, links[::-1]


def _name(link: Node) -> str:
    """Empty where it is computed or private."""
    key = link.child_by_field_name("property")
    return (
        text(key)
        if key and key.type == "property_identifier"
        else literal(link.child_by_field_name("index")) or ""
    )


def _position(link: Node) -> str:
    index = field_text(link, "index")
    return index if index.isdecimal() else ""


def _trailing_reads(root: Node, links: list[Node]) -> tuple[Node, list[Node]]:
    """What is read off the last call's result, unless a `?.` before it may skip that too."""
    last = max((index for index, link in enumerate(links) if link.type == "call_expression"), default=-1)
    is_apart = 0 <= last < len(links) - 1 and not any(map(is_optional, links[: last + 1]))
    return (links[last], links[last + 1 :]) if is_apart else (root, links)


def _path(links: list[Node]) -> list[str]:
    """The keys up to the first call, by which the recorder can find what is missing."""
    return list(itertools.takewhile(bool, map(_name, links)))
