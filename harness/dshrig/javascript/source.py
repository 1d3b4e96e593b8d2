"""One source file as a syntax tree, in which a word is found without walking the tree."""

import codecs
import re
import string
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import tree_sitter_typescript
from msgspec import Struct
from tree_sitter import Language, Node, Parser

from dshrig.javascript.modules import JAVASCRIPT, TYPESCRIPT
from dshrig.javascript.scopes import Tree
from dshrig.javascript.syntax import ancestors

# A syntax tree takes some forty times the memory of its source.
MAX_SOURCE_BYTES = 8 * 2**20

LANGUAGES = {
    ".ts": TYPESCRIPT,
    ".tsx": Language(tree_sitter_typescript.language_tsx()),
    ".mts": TYPESCRIPT,
    ".cts": TYPESCRIPT,
    ".js": JAVASCRIPT,
    ".mjs": JAVASCRIPT,
    ".cjs": JAVASCRIPT,
    ".jsx": JAVASCRIPT,
}
_TYPES = ("interface_declaration", "type_alias_declaration", "type_annotation", "type_parameters")
_WORD_BYTES = frozenset(f"{string.ascii_letters}{string.digits}_$".encode())
# Valid TypeScript that the grammar lacks: `export type *`, and type arguments on `import('x').Name`.
_UNKNOWN_TO_GRAMMAR = re.compile(rb"(?<=export )type(?= \*)|import\((['\"])[^'\"\n]*\1\)\.(?=[A-Z]\w*<)")


class Source:
    def __init__(self, package: Path, path: Path) -> None:
        self.path = path
        self.file = path.relative_to(package).as_posix()
        # Why the file was not read, if it was not.
        self.refusal = ""
        # As Node counts it, and with its line endings made alike.
        self._written = self.data = b""
        try:
            with path.open("rb") as file:
                # Twice the limit, so that line endings do not decide.
                content = file.read(2 * MAX_SOURCE_BYTES + 8)
        except OSError:
            self.refusal = "The file cannot be read."
            return
        written = content.removeprefix(codecs.BOM_UTF8)
        content = written.replace(b"\r\n", b"\n")
        if len(content) > MAX_SOURCE_BYTES:
            self.refusal = f"The file is larger than the limit of {MAX_SOURCE_BYTES // 2**20} MB."
        else:
            self._written, self.data = written, content

    @cached_property
    def root(self) -> Node:
        parser = Parser(LANGUAGES.get(self.path.suffix, TYPESCRIPT))
        root = parser.parse(self.data).root_node
        if root.has_error:
            return parser.parse(_UNKNOWN_TO_GRAMMAR.sub(lambda m: b" " * len(m[0]), self.data)).root_node
        return root

    def words(self, word: str, within: Node | None = None) -> Iterator[Node]:
        return find_words(self, self.data, word, within)

    def position_of(self, offset: int) -> int:
        """Where in `data` an offset of V8's lies, which counts UTF-16 units."""
        before = self._written.decode(errors="replace").encode("utf-16-le")[: offset * 2]
        return len(before.decode("utf-16-le", errors="replace").replace("\r\n", "\n").encode())

    def ancestors(self, node: Node) -> list[Node]:
        return ancestors(self.root, node)

    def syntax_error(self) -> Node | None:
        """The first one outside a type, since types do not run."""
        pending = [self.root] if self.root.has_error else []
        while pending:
            node = pending.pop()
            faulty = [child for child in node.children if child.has_error]
            if node.is_error or not faulty:
                return node
            pending += [child for child in reversed(faulty) if child.type not in _TYPES]
        return None


def find_words(tree: Tree, code: bytes, word: str, within: Node | None) -> Iterator[Node]:
    """The tokens that are exactly `word`: names, keywords, and the whole text of strings."""
    needle = word.encode()
    position, limit = within.byte_range if within else (0, len(code))
    while needle and (start := code.find(needle, position, limit)) >= 0:
        position = start + len(needle)
        if position < len(code) and code[position] in _WORD_BYTES:
            continue
        if start and code[start - 1] in _WORD_BYTES:
            continue
        node = (within or tree.root).descendant_for_byte_range(start, position)
        if node and node.start_byte == start and node.end_byte == position:
            yield node


class At(Struct, frozen=True):
    source: Source
    node: Node

    def to(self, node: Node) -> "At":
        return At(self.source, node)

    def field(self, name: str) -> "At | None":
        node = self.node.child_by_field_name(name)
        return At(self.source, node) if node else None

    @property
    def line(self) -> int:
        return self.node.start_point[0] + 1
