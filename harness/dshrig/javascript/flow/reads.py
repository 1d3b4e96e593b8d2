"""The places in a file that read a member of something."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from dshrig.javascript.source import At, Source
from dshrig.javascript.syntax import ACCESSES, arguments, starts_in

# Only where to look: walking the whole tree would cost as much as the rest of a scan.
_UNNAMED_READ = re.compile(
    rb"\[(?![]\d])|\.\.\.|Reflect\.get\b|Object\.(?:assign|entries|getOwnPropertyDescriptors?|values)\b"
)


def unnamed_reads(source: Source) -> list[At]:
    """What is indexed, copied or listed, and the computed and rest members of patterns."""
    tokens = (
        source.root.descendant_for_byte_range(*found.span()) for found in _UNNAMED_READ.finditer(source.data)
    )
    return [
        At(source, node)
        for token in tokens
        if token and token.type in ("[", "...", "member_expression")
        for node in _read_through(token, *source.ancestors(token)[:3])
    ]


def _read_through(token: Node, parent: Node, *above: Node) -> list[Node]:
    match parent.type, *(node.type for node in above):
        case "subscript_expression", outer, *_:
            is_written = outer == "assignment_expression" and above[0].children[0] == parent
            return [] if is_written else parent.children[:1]
        case "spread_element", "object", *_:
            return parent.children[-1:]
        case "rest_pattern", "object_pattern", *_:
            return [parent]
        case "computed_property_name", _, "object_pattern":
            return [above[0]]
        case "call_expression", *_:
            return arguments(parent)[1:] if token.text == b"Object.assign" else arguments(parent)[:1]
    return []


def readers(word: At) -> Iterator[tuple[At, At | None]]:
    """The access or the pattern's member that reads a property by this word, with what it is read from."""
    for node in (word.node, *word.source.ancestors(word.node)[:2]):
        if node.type in ACCESSES and not starts_in(word.node, node.child_by_field_name("object")):
            yield word.to(node), word.to(node).field("object")
            return
        pattern = node.parent
        if pattern and pattern.type == "object_pattern":
            yield word.to(node), word.to(pattern.parent or pattern).field("value")
            return
        if node != word.node and node.type != "string":
            return
