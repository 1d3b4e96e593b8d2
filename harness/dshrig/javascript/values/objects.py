"""What an object, a class or an instance has under a name."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from tree_sitter import Node

from dshrig.javascript.program import WHOLE
from dshrig.javascript.source import At, Source
from dshrig.javascript.syntax import (
    CLASSES,
    FUNCTIONS,
    arguments,
    base_of,
    field_text,
    has_token,
    is_assigned,
    key_node,
    outermost,
    parts,
    plain_name,
)
from dshrig.javascript.values.kinds import Foreign, Instance, Value

if TYPE_CHECKING:
    from dshrig.javascript.values import Values


class Objects:
    def __init__(self, values: "Values") -> None:
        self._values = values

    def member(self, owner: Value, key: str) -> Iterator[Value]:
        match owner:
            case Source():
                yield from self._values.exports.exported(owner, key)
            case Foreign(module, name):
                yield Foreign(module, key if name in (WHOLE, "default") else f"{name}.{key}")
            case Instance(At() as class_at):
                yield from self._instance_member(class_at, key)
            case At() if key in ("call", "apply") and owner.node.type in FUNCTIONS:
                yield None
            case At():
                yield from self._written(owner, key, static=owner.node.type in CLASSES)
                uses = self._values.variables.aliases(map(owner.to, self._values.variables.uses_of(owner)))
                for use in (*uses, owner.to(outermost(owner.node))):
                    yield from self.assigned(use.source, [use.node], key)
                if owner.node.type in CLASSES:
                    yield from self._values.members((b for b in self.bases(owner) if isinstance(b, At)), key)
            case _:
                yield None

    def later_members(self, definition: At) -> Iterator[At]:
        """The accesses through which an object is given members after it is written."""
        for use in self._values.variables.aliases(
            map(definition.to, self._values.variables.uses_of(definition))
        ):
            access = use.to(use.node.parent or use.node)
            if access.field("object") == use and is_assigned(access.node):
                yield access

    def functions(self, tables: list[Value]) -> Iterator[At]:
        """Those that plain objects have under any name."""
        for table in tables:
            if isinstance(table, At) and table.node.type == "object":
                members = (*map(table.to, parts(table.node)), *self.later_members(table))
                for key in [key for member in members for key in self._values.keys(member) if key]:
                    values = self._values.members([table], key)
                    yield from (one for one in values if isinstance(one, At) and one.node.type in FUNCTIONS)

    def bases(self, class_at: At) -> list[Value]:
        base = base_of(class_at.node)
        return self._values.of(class_at.to(base)) if base else []

    def lineage(self, class_at: At) -> list[At]:
        """The class, and those in the package that it descends from."""
        line = [class_at]
        for each in line:
            line += [base for base in self.bases(each) if isinstance(base, At) and base not in line]
        return line

    def accesses(self, key: str) -> Iterator[At]:
        """Of this name on anything."""
        for source in list(self._values.program.sources):
            for word in source.words(key):
                if word.parent and word.parent.child_by_field_name("property") == word:
                    yield At(source, word.parent)

    def _instance_member(self, class_at: At, key: str) -> list[Value]:
        found: list[Value] = []
        heirs = [each for each in self._subclasses() if class_at in self.lineage(each)[1:]]
        for each in (*self.lineage(class_at), *heirs):
            found += self._written(each, key, static=False)
            accesses = (word.parent for word in each.source.words(key, each.node))
            selves = [a.children[0] for a in accesses if a and field_text(a, "object") == "this"]
            found += self.assigned(each.source, selves, key)
        return found or [None]

    def _subclasses(self) -> list[At]:
        sources = self._values.program.sources
        found = (
            At(source, node)
            for source in sources
            for word in source.words("extends")
            for node in source.ancestors(word)[:3]
            if node.type in CLASSES
        )
        return [
            each for each in self._values.once(("subclasses", len(sources)), found) if isinstance(each, At)
        ]

    def _written(self, owner: At, key: str, *, static: bool) -> Iterator[Value]:
        """The members that an object's or a class's own text gives it."""
        body = owner.node.child_by_field_name("body") if owner.node.type in CLASSES else owner.node
        for member in map(owner.to, parts(body) if body and body.type in ("object", "class_body") else ()):
            node = member.node
            if node.type == "spread_element":
                yield from self._values.members(self._values.of(owner.to(parts(node)[0])), key)
            elif owner.node.type == "object" and None in self._values.keys(member):
                yield None
            elif key_node(node) and key in self._values.keys(member) and has_token(node, "static") == static:
                if node.type == "method_definition":
                    yield from self._values.returned([member]) if has_token(node, "get") else [member]
                elif node.type == "shorthand_property_identifier":
                    yield from self._values.of(member)
                elif value := member.field("value"):
                    yield from self._values.of(value)

    def assigned(self, source: Source, uses: Iterable[Node], key: str) -> Iterator[Value]:
        """The members that are added later, by assignment or by a compiler's helper."""
        for use in uses:
            parent = At(source, use.parent or use)
            outer = parent.to(parent.node.parent or use)
            if outer.node.type == "assignment_expression" and outer.field("left") == parent:
                if parent.node.child_by_field_name("object") == use and {key, None} & {
                    *self._values.keys(parent)
                }:
                    yield from self._values.of(outer.field("right"))
            elif parent.node.type == "arguments" and parts(parent.node)[0] == use:
                yield from self._defined(outer, key)

    def _defined(self, call: At, key: str) -> Iterator[Value]:
        helper = field_text(call.node, "function")
        given = [call.to(argument) for argument in arguments(call.node)[1:]]
        if helper == "Object.assign":
            yield from self._values.members((value for each in given for value in self._values.of(each)), key)
        elif helper == "__export" and given:
            yield from self._values.returned(self._values.members(self._values.of(given[0]), key))
        elif len(given) == 2 and given[0].node.type == "string" and plain_name(given[0].node) == key:
            described = self._values.of(given[1])
            if helper == "Object.defineProperty":
                yield from (
                    *self._values.members(described, "value"),
                    *self._values.returned(self._values.members(described, "get")),
                )
            else:
                yield from described
