"""The line of each key in a valid TOML text, which tomllib does not keep."""

import tomllib
from collections import Counter

import tree_sitter_toml
from tree_sitter import Language, Node, Parser

KeyPath = tuple[str | int, ...]


def key_lines(text: str) -> dict[KeyPath, int]:
    lines: dict[KeyPath, int] = {}
    lengths: Counter[KeyPath] = Counter()
    root = Parser(Language(tree_sitter_toml.language())).parse(text.encode()).root_node
    queue: list[tuple[KeyPath, Node]] = [((), root)]
    for outer, parent in queue:
        children = [child for child in parent.named_children if child.type != "comment"]
        for index, node in enumerate(children):
            path = outer
            if parent.type == "array":
                path = (*outer, index)
            elif node.type in ("pair", "table", "table_array_element"):
                for key in _keys(node.named_children[0]):
                    # A header that passes through an array of tables means its latest table.
                    path = (*path, lengths[path] - 1, key) if path in lengths else (*path, key)
                if node.type == "table_array_element":
                    lengths[path] += 1
                    path = (*path, lengths[path] - 1)
            for depth in range(len(outer), len(path)):
                lines.setdefault(path[: depth + 1], node.start_point[0] + 1)
            queue.append((path, node))
    return lines


def _keys(node: Node) -> list[str]:
    keys = []
    table = tomllib.loads(f"{(node.text or b'').decode()} = 0")
    while table:
        ((key, table),) = table.items()
        keys.append(key)
    return keys
