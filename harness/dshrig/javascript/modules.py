"""The static imports and exports of one ES module, from its syntax tree."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import tree_sitter_javascript
import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

from dshrig.javascript.syntax import has_token, plain_name

# A syntax tree takes some forty times the memory of its source.
MAX_MODULE_BYTES = 2 * 2**20

JAVASCRIPT = Language(tree_sitter_javascript.language())
TYPESCRIPT = Language(tree_sitter_typescript.language_typescript())
_TYPES = ("type_alias_declaration", "interface_declaration")


@dataclass(frozen=True)
class Import:
    specifier: str
    line: int
    # Each name that it needs from the other module, with the line that names it.
    symbols: tuple[tuple[str, int], ...]


@dataclass(frozen=True)
class Module:
    imports: tuple[Import, ...]
    # None where they cannot be known without running it, as in CommonJS.
    exports: frozenset[str] | None
    # The specifiers of `export * from`.
    reexports: tuple[str, ...]


OPAQUE = Module((), None, ())


def read_module(path: Path) -> Module:
    if path.suffix not in (".js", ".mjs", ".ts", ".mts") or path.stat().st_size > MAX_MODULE_BYTES:
        return OPAQUE
    language = TYPESCRIPT if path.suffix.endswith("ts") else JAVASCRIPT
    root = Parser(language).parse(path.read_bytes()).root_node
    statements = [
        node
        for node in root.named_children
        if node.type in ("import_statement", "export_statement") and not has_token(node, "type")
    ]
    imports, exports, reexports = [], set[str](), []
    for statement in statements:
        if statement.type == "export_statement":
            exports.update(_exported(statement))
        if source := statement.child_by_field_name("source"):
            symbols = tuple(_imported(statement))
            imports.append(Import(plain_name(source), _line(source), symbols))
            if has_token(statement, "*"):
                reexports.append(plain_name(source))
    known = bool(statements) and not root.has_error
    return Module(tuple(imports), frozenset(exports) if known else None, tuple(reexports))


def _line(node: Node) -> int:
    return node.start_point.row + 1


def _imported(node: Node) -> Iterator[tuple[str, int]]:
    for child in node.named_children:
        if child.type in ("import_clause", "named_imports", "export_clause"):
            yield from _imported(child)
        elif child.type == "identifier":
            yield "default", _line(child)
        elif child.type in ("import_specifier", "export_specifier") and not has_token(child, "type"):
            name = child.child_by_field_name("name") or child
            yield plain_name(name), _line(name)


def _exported(statement: Node) -> Iterator[str]:
    if has_token(statement, "default"):
        yield "default"
    elif (declaration := statement.child_by_field_name("declaration")) and declaration.type not in _TYPES:
        declarators = [child for child in declaration.named_children if child.type == "variable_declarator"]
        for declared in declarators or [declaration]:
            if name := declared.child_by_field_name("name"):
                yield from _bound(name)
    for child in statement.named_children:
        if child.type == "namespace_export":
            yield plain_name(child.children[-1])
        elif child.type == "export_clause":
            specifiers = [node for node in child.named_children if node.type == "export_specifier"]
            yield from (
                plain_name(specifier.children[-1])
                for specifier in specifiers
                if not has_token(specifier, "type")
            )


def _bound(pattern: Node) -> Iterator[str]:
    nodes = [pattern]
    for node in nodes:
        if node.type.endswith(("identifier", "identifier_pattern")):
            yield plain_name(node)
        else:
            target = node.child_by_field_name("value") or node.child_by_field_name("left")
            nodes += [target] if target else node.named_children
