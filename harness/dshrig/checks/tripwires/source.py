"""The places in a plugin's source that read a member, from its syntax tree."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from tree_sitter import Node

from dshrig.javascript import source
from dshrig.javascript.flow.reads import readers
from dshrig.javascript.syntax import enclosing, field, key_node, plain_name


class Source(source.Source):
    def reads(self, key: str) -> Iterator[Node]:
        """Each `x.key`, `x['key']` and `{ key } = x`."""
        for word in self.words(key):
            for reader, _ in readers(source.At(self, word)):
                node = field(reader.node, "left") or reader.node
                if plain_name(field(node, "index") or key_node(node)) == key:
                    yield node

    def read_at(self, key: str, line: int, offset: int) -> Node | None:
        """The read that V8 places here. It may point at the start of the statement instead of the name."""
        position = self.position_of(offset)
        here = self.root.descendant_for_byte_range(position, position + 1)
        for node in (here, here and here.parent):
            if node and node.type == "subscript_expression":
                return node
        later = (node for node in self.reads(key) if node.end_byte > position)
        return next((node for node in later if enclosing(node, "statement").start_point.row < line), None)


@lru_cache(maxsize=8)
def read_source(path: Path) -> Source | None:
    found = Source(path.parent, path) if path.is_file() else None
    return found if found and not found.refusal else None


def occurrences(scope: Node, word: str) -> Iterator[Node]:
    """The tokens that are this word. Searching the bytes is far quicker than walking the tree."""
    code, wanted, found = scope.text or b"", word.encode(), -1
    while (found := code.find(wanted, found + 1)) >= 0:
        start = scope.start_byte + found
        token = scope.descendant_for_byte_range(start, start + len(wanted))
        if token and token.byte_range == (start, start + len(wanted)):
            yield token
