"""The services that a module's source says it provides."""

from tree_sitter import Parser

from dshrig.javascript.modules import JAVASCRIPT
from dshrig.javascript.syntax import arguments, field, plain_name, text


def provided_services(source: bytes) -> set[str]:
    """The names in `ctx.provide("name")`, and in a Service's `super(ctx, "name")`."""
    names = set()
    nodes = [Parser(JAVASCRIPT).parse(source).root_node]
    while nodes:
        node = nodes.pop()
        nodes += node.named_children
        callee = field(node, "function")
        position = {"provide": 0, "super": 1}.get(text(field(callee, "property") or callee))
        given = [] if position is None else arguments(node)[position : position + 1]
        names |= {plain_name(one) for one in given if one.type == "string"}
    return names
