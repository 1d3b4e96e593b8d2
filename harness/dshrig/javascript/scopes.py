"""JavaScript's lexical scopes: which declaration a name means, and where it is used."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Protocol

from msgspec import Struct
from tree_sitter import Node

from dshrig.javascript.syntax import (
    CLASSES,
    FUNCTION_DECLARATIONS,
    FUNCTIONS,
    parameters,
    parts,
    text,
)

_BLOCKS = ("program", "statement_block", "switch_body", "for_statement")
_SCOPES = frozenset({*_BLOCKS, *FUNCTIONS, "class", "for_in_statement", "catch_clause"})
_NAMED = (*FUNCTION_DECLARATIONS, *CLASSES, "enum_declaration")
_TARGET_FIELDS = ("name", "pattern", "left", "value")
_DECLARING_LISTS = ("lexical_declaration", "using_declaration")
_NAMES = ("identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern")


class Binding(Struct, frozen=True):
    scope: Node
    name: str


class Tree(Protocol):
    @property
    def root(self) -> Node: ...
    def words(self, word: str, within: Node | None = None) -> Iterator[Node]: ...
    def ancestors(self, node: Node) -> list[Node]: ...


class Scopes:
    def __init__(self, source: Tree) -> None:
        self._source = source
        self._declared: dict[Node, dict[str, list[Node]]] = {}
        self._bindings: dict[Node, Binding | None] = {}
        self._mentions: dict[Binding, list[Node]] = {}

    def binding(self, name: Node) -> Binding | None:
        """None for a global."""
        if name not in self._bindings:
            self._bindings[name] = self._look_up(name)
        return self._bindings[name]

    def _look_up(self, name: Node) -> Binding | None:
        word = text(name)
        chain = self._source.ancestors(name)
        # A declared function's name stands in the function, and belongs to the scope around it.
        for scope in chain[1:] if chain and chain[0].type in FUNCTION_DECLARATIONS else chain:
            if scope.type in _SCOPES and word in self._names_in(scope):
                return Binding(scope, word)
        return None

    def declarations(self, binding: Binding) -> list[Node]:
        return self._names_in(binding.scope)[binding.name]

    def uses(self, binding: Binding) -> list[Node]:
        """Every read and write, less the declarations."""
        if binding not in self._mentions:
            declared = self.declarations(binding)
            self._mentions[binding] = [
                word
                for word in self._source.words(binding.name, binding.scope)
                if word.type in _NAMES and word not in declared and self.binding(word) == binding
            ]
        return self._mentions[binding]

    def _names_in(self, scope: Node) -> dict[str, list[Node]]:
        if scope not in self._declared:
            names = self._declared[scope] = {}
            for name in (*_declared_in(scope), *self._hoisted.get(scope, ())):
                names.setdefault(text(name), []).append(name)
        return self._declared[scope]

    @cached_property
    def _hoisted(self) -> dict[Node, list[Node]]:
        hoisted: dict[Node, list[Node]] = defaultdict(list)
        for keyword in self._source.words("var"):
            if keyword.type == "var":
                statement, *above = self._source.ancestors(keyword)
                scope = next((node for node in above if node.type in FUNCTIONS), self._source.root)
                left = statement.child_by_field_name("left")
                hoisted[scope] += bound_by(left or statement)
        return hoisted


def bound_by(pattern: Node) -> Iterator[Node]:
    """The names that a pattern, a parameter or a declaration brings in."""
    if pattern.type in _NAMES:
        yield pattern
    elif pattern.type == "import_specifier":
        yield pattern.children[-1]
    elif inner := next(filter(None, map(pattern.child_by_field_name, _TARGET_FIELDS)), None):
        yield from bound_by(inner)
    else:
        for child in parts(pattern):
            yield from bound_by(child)


def _declared_in(scope: Node) -> Iterator[Node]:
    if scope.type in _BLOCKS:
        for statement in scope.named_children:
            yield from _declared_by(statement)
    elif scope.type == "for_in_statement":
        left = scope.child_by_field_name("left")
        if left and text(scope.child_by_field_name("kind")) not in ("", "var"):
            yield from bound_by(left)
    else:
        for parameter in parameters(scope):
            yield from bound_by(parameter)
        name = scope.child_by_field_name("name")
        if name and scope.type in ("function_expression", "generator_function", "class"):
            yield name


def _declared_by(statement: Node) -> Iterator[Node]:
    kind = statement.type
    if kind in ("export_statement", "switch_case", "switch_default"):
        for inner in statement.named_children:
            yield from _declared_by(inner)
    elif kind in _DECLARING_LISTS or kind == "import_statement":
        yield from bound_by(statement)
    elif kind in _NAMED and (name := statement.child_by_field_name("name")):
        yield name
