"""The places in a plugin's source that read a member, from its syntax tree."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

from dshrig.javascript.modules import JAVASCRIPT
from dshrig.javascript.syntax import text

# A syntax tree takes some forty times the memory of its source.
MAX_BYTES = 8 * 2**20


class Source:
    def __init__(self, code: bytes, is_typescript: bool = False) -> None:
        self.code = code
        language = Language(tree_sitter_typescript.language_typescript()) if is_typescript else JAVASCRIPT
        self.root = Parser(language).parse(code).root_node

    def reads(self, key: str) -> Iterator[Node]:
        """Each `x.key`, `x['key']` and `{ key } = x`."""
        for name in occurrences(self.root, key):
            for node in (name, name.parent, name.parent and name.parent.parent):
                if node and key_of(node) == key and node.child_by_field_name("object") != name:
                    yield node
                    break

    def read_at(self, key: str, line: int, offset: int) -> Node | None:
        """The read that V8 places here. It may point at the start of the statement instead of the name."""
        before = self.code.decode(errors="replace").encode("utf-16-le")[: offset * 2]
        position = len(before.decode("utf-16-le", errors="replace").encode())
        here = self.root.descendant_for_byte_range(position, position + 1)
        for node in (here, here and here.parent):
            if node and node.type == "subscript_expression":
                return node
        later = (node for node in self.reads(key) if node.end_byte > position)
        return next((node for node in later if enclosing(node, "statement").start_point.row < line), None)


@lru_cache(maxsize=8)
def read_source(path: Path) -> Source | None:
    if not path.is_file() or path.stat().st_size > MAX_BYTES:
        return None
    # Node drops the byte order mark before it counts.
    return Source(path.read_bytes().removeprefix(b"\xef\xbb\xbf"), path.suffix.endswith("ts"))


def field(node: Node | None, name: str) -> Node | None:
    return node.child_by_field_name(name) if node else None


def key_of(node: Node) -> str | None:
    match node.type:
        case "member_expression":
            return text(field(node, "property"))
        case "subscript_expression" if (index := field(node, "index")) and index.type == "string":
            return text(index)[1:-1]
        case "shorthand_property_identifier_pattern":
            return text(node)
        case "pair_pattern":
            return text(field(node, "key"))
    return None


def occurrences(scope: Node, word: str) -> Iterator[Node]:
    """The tokens that are this word. Searching the bytes is far quicker than walking the tree."""
    code, wanted, found = scope.text or b"", word.encode(), -1
    while (found := code.find(wanted, found + 1)) >= 0:
        start = scope.start_byte + found
        token = scope.descendant_for_byte_range(start, start + len(wanted))
        if token and token.byte_range == (start, start + len(wanted)):
            yield token


def ancestors(node: Node) -> Iterator[tuple[Node, Node]]:
    """Each node above, with its child on the way there."""
    while parent := node.parent:
        yield parent, node
        node = parent


def enclosing(node: Node, *endings: str) -> Node:
    """The nearest node above whose type ends in one of these, or else the whole program."""
    return next((above for above, _ in ancestors(node) if above.type.endswith((*endings, "program"))), node)
