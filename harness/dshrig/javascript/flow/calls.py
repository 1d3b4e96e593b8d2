"""From an argument to the parameter that receives it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tree_sitter import Node

from dshrig.javascript.flow.held import CONTEXT, ELEMENT, Held
from dshrig.javascript.parameters import MAKES_ELEMENT
from dshrig.javascript.source import At, Source
from dshrig.javascript.syntax import (
    CLASSES,
    FIELDS,
    FUNCTIONS,
    arguments,
    field_text,
    parts,
    runtime_parameters,
    text,
    unwrapped,
)
from dshrig.javascript.values.kinds import Foreign, Instance, Value, is_host_export

if TYPE_CHECKING:
    from dshrig.javascript.flow import Flow


_WEAK_COLLECTIONS = {Instance(Foreign("", "WeakMap")), Instance(Foreign("", "WeakSet"))}


class Calls:
    def __init__(self, flow: "Flow") -> None:
        self._flow = flow
        self._values = flow.values
        self.host_members: set[Node] = set()
        # First arguments of `call`, `bind` and `apply`, each with its callee.
        self.receivers: list[tuple[At, Held, At]] = []

    def give(self, receivers: list[Value], index: int, held: Held, at: At) -> None:
        """Pass it as an argument to each function or constructor."""
        for receiver in receivers or [None]:
            if isinstance(receiver, At) and receiver.node.type in FUNCTIONS:
                self.enter(receiver, index, held)
            elif isinstance(receiver, At) and receiver.node.type in CLASSES:
                self._construct(receiver, index, held)
            elif isinstance(receiver, Source):
                defaults = self._values.members([receiver], "default")
                self.give([None if isinstance(each, Source) else each for each in defaults], index, held, at)
            elif isinstance(receiver, Foreign):
                origin = f" of {receiver.module}" if receiver.module else ""
                self._flow.lost(
                    "escape", held, at, f"is passed to {receiver.name}{origin}", is_gone=bool(origin)
                )
            else:
                self._flow.lost("escape", held, at, "is passed to a function that the scan cannot identify")

    def argument(self, at: At, call: At, held: Held) -> None:
        given = arguments(call.node)
        index = given.index(at.node)
        callee = callee_of(call)
        method = field_text(callee.node, "property")
        if held.way and text(callee.node) == "Object.assign":
            self._flow.follow(call, held)
        if any(argument.type == "spread_element" for argument in given[:index]):
            self._flow.lost("escape", held, at, "is passed at a position that is computed")
        elif callee.node.type == "super":
            owner = self._values.owner_of_this(call)
            if isinstance(owner, Instance) and isinstance(owner.of, At):
                self._inherit(owner.of, index, held, call)
        elif method in ("call", "bind") and index:
            self.give(self._values.of(callee.field("object")), index - 1, held, at)
        elif method in ("call", "bind", "apply") and index == 0:
            self.receivers.append((at, held, callee))
        elif index == 1 and MAKES_ELEMENT.search(text(callee.node)):
            self.give(self._values.of(at.to(given[0])), 0, held, at)
        elif not (index == 0 and self._only_compares(callee)):
            self.give(self._values.of(callee), index, held, at)

    def settle_receiver(self, at: At, held: Held, callee: At) -> None:
        """In `register.call(ctx.tools, tool)`, a method that was taken from the host only goes back to it."""
        if callee.node.child_by_field_name("object") not in self.host_members:
            self.give(self._values.of(callee), 0, held, at)

    def enter(self, function: At, index: int, held: Held) -> None:
        if not self._flow.is_new(function, index, held):
            return
        declared = runtime_parameters(function.node)
        last = declared[-1].child_by_field_name("pattern") or declared[-1] if declared else None
        if last and last.type == "rest_pattern" and index >= len(declared) - 1:
            self._flow.bind(function.to(parts(last)[0]), held.inside(ELEMENT))
        elif index < len(declared):
            self._flow.bind(function.to(declared[index]), held)
        for word in own_words(function, "arguments"):
            self._flow.lost("escape", held, word, "is read through `arguments`")

    def _only_compares(self, callee: At) -> bool:
        owners = self._values.of(callee.field("object"))
        return text(callee.node) == "Boolean" or (bool(owners) and set(owners) <= _WEAK_COLLECTIONS)

    def _construct(self, class_at: At, index: int, held: Held) -> None:
        if not self._flow.is_new(class_at, index, held):
            return
        if constructor := constructor_of(class_at):
            self.enter(constructor, index, held)
        else:
            self._inherit(class_at, index, held, class_at)

    def _inherit(self, class_at: At, index: int, held: Held, at: At) -> None:
        for base in self._values.objects.bases(class_at):
            if not isinstance(base, At) and (index, held) == (0, CONTEXT):
                self._flow.fields.store(class_at, "ctx", held, at)
            if is_host_export(base, "Service"):
                names = arguments(at.node)[1:2]
                given = self._values.of(at.to(names[0])) if names else []
                self._flow.provided(given or self._values.members([class_at], "provide"), at)
            else:
                self.give([base], index, held, at)


def constructor_of(class_at: At) -> At | None:
    members = parts(class_at.node.child_by_field_name("body"))
    found = (m for m in members if m.type == "method_definition" and field_text(m, "name") == "constructor")
    return next(map(class_at.to, found), None)


def own_words(function: At, name: str) -> Iterator[At]:
    """Each `this` or `arguments` that belongs to this very function."""
    for word in function.source.words(name, function.node):
        above = (n for n in function.source.ancestors(word) if n.type in FUNCTIONS or n.type in FIELDS)
        owner = next((n for n in above if n.type != "arrow_function"), None)
        if word.type in ("identifier", "this") and owner == function.node:
            yield function.to(word)


def callee_of(call: At) -> At:
    callee = call.field("function") or call.field("constructor") or call
    return callee.to(unwrapped(callee.node))
