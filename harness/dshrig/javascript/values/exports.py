"""What a module exports under a name, as an ES module or in CommonJS."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tree_sitter import Node

from dshrig.javascript.program import WHOLE, Link
from dshrig.javascript.scopes import bound_by
from dshrig.javascript.source import At, Source
from dshrig.javascript.syntax import CLASSES, FUNCTIONS, field_text, has_token, parts, plain_name, text
from dshrig.javascript.values.kinds import Foreign, Value

if TYPE_CHECKING:
    from dshrig.javascript.values import Values


class Exports:
    def __init__(self, values: "Values") -> None:
        self._values = values

    def module(self, specifier: str, importer: Source) -> Value:
        if self._values.program.is_own(specifier):
            return self._values.program.load(specifier, importer)
        return Foreign(specifier, WHOLE)

    def linked(self, link: Link) -> list[Value]:
        module = self.module(link.specifier, link.at.source)
        return [module] if link.imported == WHOLE else self._values.members([module], link.imported)

    def exported(self, source: Source, key: str) -> list[Value]:
        links = self._values.program.links[source]
        found = [value for link in links if link.exported == key for value in self.linked(link)]
        statements = [node for node in source.root.named_children if node.type == "export_statement"]
        for statement in statements:
            if not statement.child_by_field_name("source"):
                found += self._exported_by(At(source, statement), key)
        if not statements:
            return list(self._common_js(source, key))
        if found or key == "default":
            return found
        modules = [module for link in links if link.exported == WHOLE for module in self.linked(link)]
        # Another package's names are unknown; were they counted, every module would seem to have `apply`.
        return self._values.members((module for module in modules if not isinstance(module, Foreign)), key)

    def _exported_by(self, statement: At, key: str) -> Iterator[Value]:
        declaration = statement.field("declaration")
        if has_token(statement.node, "default"):
            yield from self._values.of(declaration or statement.field("value")) if key == "default" else ()
        elif declaration and declaration.node.type in ("lexical_declaration", "variable_declaration"):
            for name in bound_by(declaration.node):
                yield from self._values.of(statement.to(name)) if text(name) == key else ()
        elif declaration:
            is_value = declaration.node.type in FUNCTIONS or declaration.node.type in CLASSES
            yield from [declaration] if is_value and field_text(declaration.node, "name") == key else ()
        elif not has_token(statement.node, "type"):
            for each in (each for clause in parts(statement.node) for each in parts(clause)):
                if each.type == "export_specifier" and plain_name(each.children[-1]) == key:
                    yield from self._values.of(statement.to(each.children[0]))

    def _common_js(self, source: Source, key: str) -> Iterator[Value]:
        holders = export_holders(source)
        yield from self._values.objects.assigned(source, holders, key)
        for holder in holders:
            assignment = At(source, holder.parent or holder)
            if text(holder) == "module.exports" and assignment.node.child_by_field_name("left") == holder:
                for value in self._values.of(assignment.field("right")):
                    inner = self._values.members([value], key)
                    yield from [value] if key == "default" and not inner else inner


def export_holders(source: Source) -> list[Node]:
    """Each `exports` and `module.exports`."""
    words = source.words("exports")
    return [word.parent if word.parent and text(word.parent) == "module.exports" else word for word in words]
