"""What a running class does not show: its instance fields, and which members its types call private."""

from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path

from tree_sitter import Node, Parser, Query, QueryCursor

from dshrig.javascript.modules import JAVASCRIPT, MAX_MODULE_BYTES, TYPESCRIPT
from dshrig.javascript.syntax import CLASSES, field_text, has_token, text

# Inside these, `this` is another object.
_REBINDING = ("class", "class_declaration", "function_expression", "function_declaration", "object")


# Most classes share their ancestors.
@lru_cache
def instance_fields(class_source: str) -> frozenset[str]:
    """Those that the class declares, and those that its methods assign to `this`."""
    root = Parser(JAVASCRIPT).parse(f"({class_source})".encode()).root_node
    fields: set[str] = set()
    for _, members in _classes(root):
        for member in members:
            if has_token(member, "static"):
                continue
            if member.type == "field_definition":
                fields.update(_property(member))
            elif member.type == "method_definition":
                fields.update(_assigned(member))
    return frozenset(fields)


def declared_private(declaration_files: Iterable[Path]) -> frozenset[str]:
    """`Class.member`, unless another class of that name has such a member in public."""
    private, public = set[str](), set[str]()
    parser = Parser(TYPESCRIPT)
    for path in declaration_files:
        if path.stat().st_size > MAX_MODULE_BYTES or b"class " not in (source := path.read_bytes()):
            continue
        for name, members in _classes(parser.parse(source).root_node):
            for member in members:
                is_private = any(child.text == b"private" for child in member.children)
                (private if is_private else public).add(f"{name}.{field_text(member, 'name')}")
    return frozenset(private - public)


def _classes(node: Node) -> Iterator[tuple[str, list[Node]]]:
    for child in node.named_children:
        if child.type not in CLASSES:
            yield from _classes(child)
        elif body := child.child_by_field_name("body"):
            yield field_text(child, "name"), body.named_children


def _assigned(method: Node) -> Iterator[str]:
    for target in QueryCursor(_assignments_to_this()).captures(method).get("target", ()):
        scope = target.parent
        while scope and scope != method and scope.type not in _REBINDING:
            scope = scope.parent
        if scope == method:
            yield from _property(target)


@cache
def _assignments_to_this() -> Query:
    left = "left: (member_expression object: (this)) @target"
    return Query(JAVASCRIPT, f"(assignment_expression {left}) (augmented_assignment_expression {left})")


def _property(node: Node) -> Iterator[str]:
    name = node.child_by_field_name("property")
    if name and name.type == "property_identifier":
        yield text(name)
