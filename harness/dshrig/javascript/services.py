"""The services that a module's source says it provides."""

from tree_sitter import Parser

from dshrig.javascript.modules import JAVASCRIPT


def provided_services(source: bytes) -> set[str]:
    """The names in `ctx.provide("name")`, and in a Service's `super(ctx, "name")`."""
    names = set()
    nodes = [Parser(JAVASCRIPT).parse(source).root_node]
    while nodes:
        node = nodes.pop()
        nodes += node.named_children
        callee, arguments = node.child_by_field_name("function"), node.child_by_field_name("arguments")
        if callee is None or arguments is None:
            continue
        position = {b"provide": 0, b"super": 1}.get(
            (callee.child_by_field_name("property") or callee).text or b""
        )
        given = [] if position is None else arguments.named_children[position : position + 1]
        names |= {(one.text or b"")[1:-1].decode(errors="replace") for one in given if one.type == "string"}
    return names
