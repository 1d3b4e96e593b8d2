"""What a variable or a parameter is given, and under which other names it goes."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from tree_sitter import Node

from dshrig.javascript.scopes import Binding
from dshrig.javascript.source import At, Source
from dshrig.javascript.syntax import (
    CLASSES,
    FUNCTIONS,
    TYPED_PARAMETERS,
    arguments,
    field_text,
    has_token,
    is_assigned,
    outermost,
    parts,
    runtime_parameters,
)
from dshrig.javascript.values.exports import export_holders
from dshrig.javascript.values.kinds import VISITORS, Items, Value, elements

if TYPE_CHECKING:
    from dshrig.javascript.values import Values


class Variables:
    def __init__(self, values: "Values") -> None:
        self._values = values

    def of(self, source: Source, binding: Binding) -> Iterator[Value]:
        uses = (At(source, use) for use in self._values.program.scopes[source].uses(binding))
        yield from self.filled(self._variable(source, binding), uses)

    def filled(self, values: Iterator[Value], uses: Iterator[At]) -> Iterator[Value]:
        """The values and, where one is an array, what its uses put into it later."""
        found = list(values)
        yield from found
        for use in self.aliases(uses) if any(isinstance(value, Items) for value in found) else ():
            access = use.to(use.node.parent or use.node)
            outer = access.to(access.node.parent or use.node)
            if access.field("object") != use:
                continue
            if field_text(access.node, "property") in ("push", "unshift", "splice"):
                yield Items(
                    tuple(value for each in arguments(outer.node) for value in self._values.of(use.to(each)))
                )
            elif access.field("index") and is_assigned(access.node):
                yield Items(tuple(self._values.of(outer.field("right"))))

    def aliases(self, uses: Iterable[At]) -> list[At]:
        """The uses, and those of each variable and each helper's parameter that they are handed to."""
        found, known = list(uses), set[Binding]()
        for use in found:
            for name in self._receivers(use):
                scopes = self._values.program.scopes[name.source]
                binding = scopes.binding(name.node) if name.node.type == "identifier" else None
                if binding and binding not in known:
                    known.add(binding)
                    found += map(name.to, scopes.uses(binding))
        return found

    def uses_of(self, definition: At) -> list[Node]:
        """Where the name that a function, a class or an object was given is used."""
        holder = outermost(definition.node).parent or definition.node
        if field_text(holder, "left") == "module.exports":
            return export_holders(definition.source)
        named = holder if holder.type == "variable_declarator" else definition.node
        name = named.child_by_field_name("name")
        scopes = self._values.program.scopes[definition.source]
        binding = scopes.binding(name) if name and named.type != "method_definition" else None
        return scopes.uses(binding) if binding else []

    def _variable(self, source: Source, binding: Binding) -> Iterator[Value]:
        scopes = self._values.program.scopes[source]
        for name in scopes.declarations(binding):
            yield from self.given_to(At(source, name))
        for use in scopes.uses(binding):
            parent = use.parent or use
            if is_assigned(use):
                is_added_to = field_text(parent, "operator") == "+="
                yield from [None] if is_added_to else self._values.of(At(source, parent).field("right"))
            elif (
                use.type.endswith("_pattern")
                or parent.type.endswith("_pattern")
                or (parent.type == "for_in_statement" and parent.child_by_field_name("left") == use)
            ):
                yield None

    def _receivers(self, use: At) -> Iterator[At]:
        node = outermost(use.node)
        parent = use.to(node.parent or node)
        if parent.node.type == "variable_declarator":
            yield parent.field("name") or parent
        elif parent.node.type == "arguments":
            callee = parent.to(parent.node.parent or node).field("function")
            for function in self._values.of(callee) if callee and callee.node.type == "identifier" else ():
                if isinstance(function, At) and function.node.type in FUNCTIONS:
                    for each in runtime_parameters(function.node)[parts(parent.node).index(node) :][:1]:
                        yield function.to(each.child_by_field_name("pattern") or each)

    def given_to(self, target: At) -> Iterator[Value]:
        """What a declared name, or a pattern around one, receives."""
        parent = target.to(target.node.parent or target.node)
        kind = parent.node.type
        if kind == "variable_declarator":
            yield from self._values.of(parent.field("value")) if parent.field("value") else ()
        elif kind.startswith("import_") or kind == "namespace_import":
            for link in self._values.program.links[target.source]:
                yield from self._values.exports.linked(link) if link.at == target else ()
        elif kind == "object_pattern":
            member = target.field("left") or target
            yield from self._values.read(list(self.given_to(parent)), member)
        elif kind == "for_in_statement" and has_token(parent.node, "of"):
            yield from elements(self._values.of(parent.field("right")))
        elif kind in ("pair_pattern", "object_assignment_pattern", "assignment_pattern", *TYPED_PARAMETERS):
            if default := parent.field("value" if kind in TYPED_PARAMETERS else "right"):
                yield from self._values.of(default)
            yield from self.given_to(parent)
        elif kind == "formal_parameters" and (function := parent.node.parent):
            # Broken syntax can leave a list of parameters with no function around it.
            declared = runtime_parameters(function)
            known = target.node in declared
            yield from self._passed(parent.to(function), declared.index(target.node)) if known else [None]
        elif kind == "arrow_function":
            yield from self._passed(parent, 0)
        else:
            yield parent if kind in FUNCTIONS or kind in CLASSES else None

    def _passed(self, function: At, index: int) -> Iterator[Value]:
        """What a parameter receives, where every caller is in sight."""
        above = function.source.ancestors(function.node)
        if above[0].type == "arguments" and index == 0:
            callee = function.to(above[1]).field("function")
            if callee and field_text(callee.node, "property") in VISITORS:
                yield from elements(self._values.of(callee.field("object")))
                return
            if callee and field_text(callee.node, "property") == "then":
                yield from self._values.of(callee.field("object"))
                return
        uses = self.uses_of(function)
        if not uses or any(node.type == "export_statement" for node in above[:3]):
            yield None
        for use in uses:
            call = use.parent or use
            given = arguments(call)[: index + 1]
            if call.child_by_field_name("function") != use or any(a.type == "spread_element" for a in given):
                yield None
            elif index < len(given):
                yield from self._values.of(function.to(given[index]))
