"""A script as a syntax tree over its exact bytes, so that an edit keeps every other one."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node, Parser

from dshrig.javascript.scopes import Scopes
from dshrig.javascript.source import LANGUAGES, find_words
from dshrig.javascript.syntax import ancestors

_ROOMY = ("arguments", "variable_declarator", "pair", "parenthesized_expression")
_BLOCKS = ("program", "statement_block", "switch_case", "switch_default")


@dataclass(frozen=True, order=True)
class Edit:
    file: str
    start: int
    end: int
    text: bytes


@dataclass(frozen=True)
class Script:
    file: str
    code: bytes

    @cached_property
    def root(self) -> Node:
        return Parser(LANGUAGES[posixpath.splitext(self.file)[1]]).parse(self.code).root_node

    @property
    def is_typescript(self) -> bool:
        return self.file.endswith(("ts", "tsx"))

    @cached_property
    def newline(self) -> str:
        return "\r\n" if b"\r\n" in self.code else "\n"

    def quoted(self, text: str) -> str:
        """In the quotes that the file's first import or string has."""
        first = re.search(rb"from (['\"])", self.code) or re.search(rb"[(=] ?(['\"])", self.code)
        quote = first[1].decode() if first else "'"
        return f"{quote}{text}{quote}"

    def words(self, word: str, within: Node | None = None) -> Iterator[Node]:
        return find_words(self, self.code, word, within)

    def ancestors(self, node: Node) -> list[Node]:
        return ancestors(self.root, node)

    @cached_property
    def scopes(self) -> Scopes:
        return Scopes(self)

    def unused_name(self, wish: str) -> str:
        while next(self.words(wish), None):
            wish += "_"
        return wish

    def indent_of(self, node: Node) -> str:
        line = self.code[self.code.rfind(b"\n", 0, node.start_byte) + 1 : node.start_byte]
        return line[: len(line) - len(line.lstrip(b" \t"))].decode()

    def replace(self, node: Node, text: str) -> Edit:
        return self.edit(node.start_byte, node.end_byte, text)

    def enclose(self, node: Node, text: str) -> Edit:
        """Replace it, in parentheses if need be. They must not continue a line that has no semicolon."""
        if node.parent and node.parent.type in _ROOMY:
            return self.replace(node, text)
        statements = (one for one in self.ancestors(node) if one.type == "expression_statement")
        first = next((one for one in statements if one.start_byte == node.start_byte), None)
        previous = first and first.parent and first.parent.type in _BLOCKS and first.prev_sibling
        while previous and previous.type == "comment":
            previous = previous.prev_sibling
        is_open = previous and previous.is_named and not written(previous).endswith(";")
        return self.replace(node, f"{';' * bool(is_open)}({text})")

    def before(self, node: Node, text: str) -> Edit:
        return self.edit(node.start_byte, node.start_byte, text)

    def after(self, node: Node, text: str) -> Edit:
        return self.edit(node.end_byte, node.end_byte, text)

    def edit(self, start: int, end: int, text: str) -> Edit:
        return Edit(
            self.file, start, end, re.sub(r"\r?\n", self.newline, text).encode(errors="surrogateescape")
        )


def written(node: Node) -> str:
    """Its text, in a form that an edit writes back byte for byte."""
    return (node.text or b"").decode(errors="surrogateescape")
