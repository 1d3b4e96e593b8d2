"""Follow what the host hands a plugin through its code, until each use is known or shown to be unknowable."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from dshrig.portability.scan.program import WHOLE, Program
from dshrig.portability.scan.source import (
    CLASSES,
    FIELDS,
    FUNCTION_DECLARATIONS,
    FUNCTIONS,
    TYPED_PARAMETERS,
    WRAPPERS,
    At,
    Source,
    arguments,
    field_text,
    has_token,
    is_in_type_query,
    parts,
    plain_name,
    runtime_parameters,
    text,
    unwrapped,
)
from dshrig.portability.scan.values import (
    EITHER_SIDE,
    VISITORS,
    Foreign,
    Instance,
    Text,
    Value,
    Values,
    is_host_export,
)

RESULT = "()"
ELEMENT = "[]"
_MAX_NESTING = 4
_MAX_STEPS = 500_000
# A value that stands directly in one of these is tested, printed, dropped or only named as a type.
_INERT = frozenset(
    {
        "expression_statement",
        "unary_expression",
        "template_substitution",
        "if_statement",
        "while_statement",
        "do_statement",
        "for_statement",
        "switch_statement",
        "type_query",
        "type_predicate",
        "asserts",
        "nested_type_identifier",
        "import_specifier",
    }
)
_ACCESSES = ("member_expression", "subscript_expression")
_WEAK_COLLECTIONS = {Instance(Foreign("", "WeakMap")), Instance(Foreign("", "WeakSet"))}


class Held(NamedTuple):
    """Something of the host's, perhaps inside the plugin's own objects, arrays and functions."""

    # Empty for a context; `("shell",)` for that service.
    path: tuple[str, ...] = ()
    # The way to it from the value in hand: property names, RESULT and ELEMENT.
    way: tuple[str, ...] = ()

    def inside(self, step: str) -> "Held":
        return Held(self.path, (step, *self.way))

    @property
    def opened(self) -> "Held":
        return Held(self.path, self.way[1:])


CONTEXT = Held()


class Flow(ABC):
    """Knows JavaScript. A subclass says what the host's members and calls mean."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.values = Values(program)
        self._pending: deque[tuple[At, Held]] = deque()
        self._seen: set[object] = set()
        self._host_members: set[Node] = set()
        # First arguments of `call`, `bind` and `apply`, each with its callee.
        self._receivers: list[tuple[At, Held, At]] = []

    @abstractmethod
    def read(self, path: tuple[str, ...], key: str, at: At) -> list[Held]:
        """Note that a member is used, and return what is worth following from it."""

    @abstractmethod
    def called(self, path: tuple[str, ...], call: At) -> list[Held]:
        """Note a call, and return what is worth following from its result."""

    @abstractmethod
    def provided(self, names: list[Value], at: At) -> None:
        """Note that the plugin offers a service."""

    @abstractmethod
    def lost(self, what: str, held: Held, at: At, how: str) -> None:
        """Note that it cannot be followed from here."""

    def run(self) -> None:
        while self._pending or self._receivers:
            if not self._pending:
                self._settle_receiver(*self._receivers.pop())
                continue
            at, held = self._pending.popleft()
            if len(held.way) > _MAX_NESTING or len(self._seen) > _MAX_STEPS:
                self.lost("escape", held, at, "is passed on further than the scan follows")
                continue
            try:
                self._step(at, held)
            except RecursionError:
                self.lost("escape", held, at, "is used in code that is nested too deeply")

    def follow(self, at: At, held: Held) -> None:
        """The expression may have this value."""
        if self.is_new(at.node, held):
            self._pending.append((at, held))
            if held.path and not held.way:
                self._host_members.add(at.node)

    def is_new(self, *fact: object) -> bool:
        known = len(self._seen)
        self._seen.add(fact)
        return len(self._seen) > known

    def give(self, receivers: list[Value], index: int, held: Held, at: At) -> None:
        """Pass it as an argument to each function or constructor."""
        for receiver in receivers or [None]:
            if isinstance(receiver, At) and receiver.node.type in FUNCTIONS:
                self._enter(receiver, index, held)
            elif isinstance(receiver, At) and receiver.node.type in CLASSES:
                self._construct(receiver, index, held)
            elif isinstance(receiver, Source):
                defaults = self.values.members([receiver], "default")
                self.give([None if isinstance(each, Source) else each for each in defaults], index, held, at)
            elif isinstance(receiver, Foreign):
                origin = f" of {receiver.module}" if receiver.module else ""
                self.lost("escape", held, at, f"is passed to {receiver.name}{origin}")
            else:
                self.lost("escape", held, at, "is passed to a function that the scan cannot identify")

    def bind(self, target: At, held: Held) -> None:
        """A parameter, a pattern or the left of an assignment receives it."""
        node, kind = target.node, target.node.type
        if kind in ("identifier", "shorthand_property_identifier_pattern"):
            self._bind_name(target, held)
        elif kind in (*TYPED_PARAMETERS, "assignment_pattern", "object_assignment_pattern"):
            inner = target.field("pattern") or target.field("left") or target
            self.bind(inner, held)
            if has_token(node, "accessibility_modifier") or has_token(node, "readonly"):
                self._store(self.values.owner_of_this(target), text(inner.node), held, target)
        elif kind == "object_pattern":
            for member in parts(node):
                self._destructure(target.to(member), held)
        elif kind == "array_pattern" and held.way[:1] == (ELEMENT,):
            for element in parts(node):
                is_rest = element.type == "rest_pattern"
                self.bind(
                    target.to(parts(element)[0] if is_rest else element), held if is_rest else held.opened
                )
        elif kind in _ACCESSES:
            self._assign_member(target, held)
        elif unwrapped(node) != node:
            self.bind(target.to(unwrapped(node)), held)
        else:
            self.lost("escape", held, target, "is gathered with other values")

    def _step(self, at: At, held: Held) -> None:
        node = at.node
        parent = at.to(node.parent or node)
        kind = parent.node.type
        if kind in WRAPPERS:
            self.follow(parent, held)
        elif kind in _ACCESSES and parent.field("object") == at:
            for inner in () if is_in_type_query(parent.node) else self._member(parent, held):
                self.follow(parent, inner)
        elif kind == "arguments":
            self._argument(at, parent.to(parent.node.parent or node), held)
        elif kind == "call_expression":
            results = [held.opened] if held.way[:1] == (RESULT,) else []
            for result in results if held.way else self.called(held.path, parent):
                self.follow(parent, result)
        elif kind in ("assignment_expression", "augmented_assignment_expression"):
            if parent.field("right") == at:
                self.bind(parent.field("left") or at, held)
                self.follow(parent, held)
        elif kind == "variable_declarator":
            self.bind(parent.field("name") or at, held)
        elif kind in (*TYPED_PARAMETERS, "assignment_pattern", "object_assignment_pattern"):
            self.bind(parent, held)
        elif kind in ("binary_expression", "ternary_expression", "sequence_expression"):
            self._operand(at, parent, held)
        elif kind in ("pair", *FIELDS) or node.type == "shorthand_property_identifier":
            self._define(at if kind == "object" else parent, held)
        elif kind == "array":
            self.follow(parent, held.inside(ELEMENT))
        elif kind == "spread_element":
            self._spread(parent, held)
        elif kind in ("return_statement", "arrow_function"):
            self._return(at, held)
        elif kind == "for_in_statement" and has_token(parent.node, "of") and held.way[:1] == (ELEMENT,):
            self.bind(parent.field("left") or at, held.opened)
        elif kind == "export_specifier":
            self._export(at.source, plain_name(parent.node.children[-1]), held)
        elif kind == "export_statement":
            self._export(at.source, "default", held)
        elif kind not in _INERT or _is_tagged(parent):
            self.lost("escape", held, at, "is used in a way that the scan does not follow")

    def _member(self, access: At, held: Held) -> Iterator[Held]:
        step = held.way[0] if held.way else None
        for key in self.values.keys(access):
            if step == ELEMENT:
                yield from self._array_member(access, key, held)
            elif key is None:
                self.lost("computed", held, access, "is read by a name that is computed")
            elif key in ("then", "catch", "finally") and key != step:
                self.lost("escape", held, access, "is passed on through a promise")
            elif step is None:
                yield from self.read(held.path, key, access)
            elif key == step:
                yield held.opened
            elif step == RESULT and key in ("call", "apply", "bind"):
                yield held.inside(RESULT) if key == "bind" else held

    def _array_member(self, access: At, key: str | None, held: Held) -> Iterator[Held]:
        call = access.node.parent
        if key in VISITORS and call:
            for visitor in arguments(call)[:1]:
                self.give(self.values.of(access.to(visitor)), 0, held.opened, access)
                self.give(self.values.of(access.to(visitor)), 2, held, access)
        if key is None:
            yield held.opened
        elif key in ("at", "find", "findLast", "pop", "shift"):
            yield held.opened.inside(RESULT)
        elif key in ("filter", "slice"):
            yield held.inside(RESULT)
        elif key not in (*VISITORS, "length", "includes", "push"):
            self.lost("escape", held, access, "is in a list that the scan does not follow")

    def _destructure(self, member: At, held: Held) -> None:
        if member.node.type == "rest_pattern":
            self.bind(member.to(parts(member.node)[0]), held)
            return
        for inner in self._member(member.field("left") or member, held):
            self.bind(member.field("value") or member, inner)

    def _operand(self, at: At, parent: At, held: Held) -> None:
        operator = field_text(parent.node, "operator")
        is_first = parts(parent.node)[0] == at.node
        if operator == "in" and not is_first and not held.way:
            for name in self.values.of(parent.field("left")):
                if isinstance(name, Text):
                    self.read(held.path, name.value, parent)
        elif operator in EITHER_SIDE:
            if not (is_first and operator == "&&"):
                self.follow(parent, held)
        elif not operator and not is_first:
            self.follow(parent, held)

    def _spread(self, spread: At, held: Held) -> None:
        holder = spread.to(spread.node.parent or spread.node)
        if holder.node.type == "arguments":
            self.lost("escape", held, spread, "is spread over a call's arguments")
        else:
            self.follow(holder, held)

    def _bind_name(self, name: At, held: Held) -> None:
        scopes = self.program.scopes[name.source]
        binding = scopes.binding(name.node)
        if binding is None:
            self.lost("escape", held, name, "is kept in a global")
            return
        if not self.is_new(binding, held):
            return
        for use in scopes.uses(binding):
            if not use.type.endswith("_pattern"):
                self.follow(name.to(use), held)
        for word in name.source.words("eval", binding.scope):
            if word.type == "identifier":
                self.lost("escape", held, name.to(word), "is within reach of eval")
        for declared in scopes.declarations(binding) if binding.scope.type == "program" else ():
            statement = name.source.ancestors(declared)[-2]
            if statement.type == "export_statement":
                self._export(
                    name.source, "default" if has_token(statement, "default") else binding.name, held
                )

    def _export(self, source: Source, name: str, held: Held) -> None:
        if not self.is_new(source, name, held):
            return
        for link in self.program.importers[source]:
            if link.imported not in (name, WHOLE):
                continue
            seen = held.inside(name) if link.imported == WHOLE else held
            if link.exported == WHOLE:
                self._export(link.at.source, name, held)
            elif link.exported:
                self._export(link.at.source, link.exported, seen)
            elif link.at.node.type == "call_expression":
                self.follow(link.at, seen)
            else:
                self.bind(link.at, seen)

    def _return(self, at: At, held: Held) -> None:
        function = at.to(next((n for n in at.source.ancestors(at.node) if n.type in FUNCTIONS), at.node))
        if function.node.type in FUNCTION_DECLARATIONS and (name := function.field("name")):
            self._bind_name(name, held.inside(RESULT))
        elif function.node.type == "method_definition":
            self._define(function, held if has_token(function.node, "get") else held.inside(RESULT))
        else:
            self.follow(function, held.inside(RESULT))

    def _define(self, member: At, held: Held) -> None:
        """A member of an object or a class, as it is written, has this value."""
        holder, above = (member.to(node) for node in member.source.ancestors(member.node)[:2])
        for key in self.values.keys(member):
            self._store(holder if holder.node.type == "object" else Instance(above), key, held, member)

    def _assign_member(self, access: At, held: Held) -> None:
        for owner in self.values.of(access.field("object")) or [None]:
            for key in self.values.keys(access):
                self._store(owner, key, held, access)
                for member in self.values.members([owner], key or ""):
                    if isinstance(member, At) and has_token(member.node, "set"):
                        self._enter(member, 0, held)

    def _store(self, owner: Value, key: str | None, held: Held, at: At) -> None:
        owner = owner.of if isinstance(owner, Instance) else owner
        if key is None or key == "__proto__" or not isinstance(owner, At) or owner.node.type in FUNCTIONS:
            self.lost("escape", held, at, "is kept where the scan does not follow it")
        elif self.is_new(owner, key, held):
            if owner.node.type == "object":
                self.follow(owner, held.inside(key))
                for word in owner.source.words("this", owner.node):
                    if self.values.owner_of_this(owner.to(word)) == owner:
                        self.follow(owner.to(word), held.inside(key))
                # A function that is written elsewhere may be one of its methods.
                for word in owner.source.words(key):
                    for reader, subject in _readers(owner.to(word)):
                        if subject and text(subject.node) == "this" and not self.values.owner_of_this(reader):
                            self.follow(subject, held.inside(key))
            else:
                self._read_field(owner, key, held)

    def _read_field(self, owner: At, key: str, held: Held) -> None:
        """Instances are not followed: a read of this name on anything may be a read of the field."""
        is_private = key.startswith("#") or any(
            word.parent and text(word.parent).startswith("private ")
            for word in owner.source.words(key, owner.node)
        )
        for source in [owner.source] if is_private else self.program.sources:
            for word in source.words(key, owner.node if is_private else None):
                for reader, subject in _readers(At(source, word)):
                    if not self._may_be(subject, owner):
                        continue
                    if reader.node.type in _ACCESSES:
                        self.follow(reader, held)
                    else:
                        self._destructure(reader, held.inside(key))
        for word in owner.source.words("this", owner.node) if held == CONTEXT and not is_private else ():
            above = word.parent
            if above and above.type == "arguments" and above.parent:
                receivers = self.values.of(_callee(owner.to(above.parent)))
                if any(isinstance(each, Foreign) and each.module for each in receivers):
                    self.lost("escape", held, owner.to(word), "is in an object that another package is given")

    def _may_be(self, subject: At | None, owner: At) -> bool:
        if subject is None:
            return True
        for value in self.values.of(subject) or [None]:
            actual = value.of if isinstance(value, Instance) else value
            if actual is None or (
                isinstance(actual, At)
                and (owner in self.values.lineage(actual) or actual in self.values.lineage(owner))
            ):
                return True
        return False

    def _argument(self, at: At, call: At, held: Held) -> None:
        given = arguments(call.node)
        index = given.index(at.node)
        callee = _callee(call)
        method = field_text(callee.node, "property")
        if any(argument.type == "spread_element" for argument in given[:index]):
            self.lost("escape", held, at, "is passed at a position that is computed")
        elif callee.node.type == "super":
            owner = self.values.owner_of_this(call)
            if isinstance(owner, Instance) and isinstance(owner.of, At):
                self._inherit(owner.of, index, held, call)
        elif method in ("call", "bind") and index:
            self.give(self.values.of(callee.field("object")), index - 1, held, at)
        elif method in ("call", "bind", "apply") and index == 0:
            self._receivers.append((at, held, callee))
        elif not (index == 0 and self._only_compares(callee)):
            self.give(self.values.of(callee), index, held, at)

    def _settle_receiver(self, at: At, held: Held, callee: At) -> None:
        """In `register.call(ctx.tools, tool)`, a method that was taken from the host only goes back to it."""
        if callee.node.child_by_field_name("object") not in self._host_members:
            self.give(self.values.of(callee), 0, held, at)

    def _only_compares(self, callee: At) -> bool:
        owners = self.values.of(callee.field("object"))
        return text(callee.node) == "Boolean" or (bool(owners) and set(owners) <= _WEAK_COLLECTIONS)

    def _enter(self, function: At, index: int, held: Held) -> None:
        if not self.is_new(function, index, held):
            return
        declared = runtime_parameters(function.node)
        last = declared[-1].child_by_field_name("pattern") or declared[-1] if declared else None
        if last and last.type == "rest_pattern" and index >= len(declared) - 1:
            self.bind(function.to(parts(last)[0]), held.inside(ELEMENT))
        elif index < len(declared):
            self.bind(function.to(declared[index]), held)
        for word in own_words(function, "arguments"):
            self.lost("escape", held, word, "is read through `arguments`")

    def _construct(self, class_at: At, index: int, held: Held) -> None:
        if not self.is_new(class_at, index, held):
            return
        if constructor := constructor_of(class_at):
            self._enter(constructor, index, held)
        else:
            self._inherit(class_at, index, held, class_at)

    def _inherit(self, class_at: At, index: int, held: Held, at: At) -> None:
        for base in self.values.bases(class_at):
            if not isinstance(base, At) and (index, held) == (0, CONTEXT):
                self._store(class_at, "ctx", held, at)
            if is_host_export(base, "Service"):
                names = arguments(at.node)[1:2]
                given = self.values.of(at.to(names[0])) if names else []
                self.provided(given or self.values.members([class_at], "provide"), at)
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


def _is_tagged(part: At) -> bool:
    """A tag gets the values of its template, and not their text."""
    if part.node.type != "template_substitution":
        return False
    return part.source.ancestors(part.node)[1].type == "call_expression"


def _callee(call: At) -> At:
    callee = call.field("function") or call.field("constructor") or call
    return callee.to(unwrapped(callee.node))


def _readers(word: At) -> Iterator[tuple[At, At | None]]:
    """The access or the pattern's member that reads a property by this word, with what it is read from."""
    for node in (word.node, *word.source.ancestors(word.node)[:2]):
        if node.type in _ACCESSES and not _is_within(word.node, node.child_by_field_name("object")):
            yield word.to(node), word.to(node).field("object")
            return
        pattern = node.parent
        if pattern and pattern.type == "object_pattern":
            yield word.to(node), word.to(pattern.parent or pattern).field("value")
            return
        if node != word.node and node.type != "string":
            return


def _is_within(node: Node, outer: Node | None) -> bool:
    return outer is not None and outer.start_byte <= node.start_byte < outer.end_byte
