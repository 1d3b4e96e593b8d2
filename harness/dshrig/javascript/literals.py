"""The literals in one JavaScript expression."""

from collections.abc import Callable

from tree_sitter import Node, Parser

from dshrig.javascript.modules import JAVASCRIPT


def is_collection(expression: str) -> bool:
    """Whether it is an object or an array, written out."""
    node = _parse(expression)
    while (
        node.type in ("program", "expression_statement", "parenthesized_expression") and node.named_children
    ):
        node = node.named_children[0]
    return node.type in ("object", "array")


def replace_strings(expression: str, replacement: Callable[[str, str], str]) -> str:
    """Pass each string's text, and the key of the property that it is under, through `replacement`."""
    source = expression.encode()
    parts, done = [], 0
    stack = [(_parse(expression), "")]
    while stack:
        node, key = stack.pop()
        if node.type == "string_fragment":
            # The parsed text begins with an added bracket.
            start, end = node.start_byte - 1, node.end_byte - 1
            parts += [source[done:start].decode(), replacement(source[start:end].decode(), key)]
            done = end
        elif node.type == "pair":
            stack.append((node.children[-1], (node.children[0].text or b"").decode()))
        else:
            stack += [(child, key) for child in reversed(node.named_children)]
    return "".join([*parts, source[done:].decode()])


def _parse(expression: str) -> Node:
    return Parser(JAVASCRIPT).parse(f"({expression}\n)".encode()).root_node
