"""Follow what the host hands a plugin through its code, until each use is known or shown to be unknowable."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from weakref import proxy

from dshrig.javascript.flow.calls import Calls
from dshrig.javascript.flow.fields import Fields
from dshrig.javascript.flow.held import ELEMENT, RESULT, Held
from dshrig.javascript.program import WHOLE, Program
from dshrig.javascript.source import At, Source
from dshrig.javascript.syntax import (
    ACCESSES,
    FIELDS,
    FUNCTION_DECLARATIONS,
    FUNCTIONS,
    TYPED_PARAMETERS,
    WRAPPERS,
    arguments,
    field_text,
    has_token,
    is_in_type_query,
    parts,
    plain_name,
    text,
    unwrapped,
)
from dshrig.javascript.values import Values
from dshrig.javascript.values.kinds import (
    EITHER_SIDE,
    VISITORS,
    Text,
    Value,
)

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


class Flow(ABC):
    """Knows JavaScript. A subclass says what the host's members and calls mean."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.values = Values(program)
        # Proxies, as in `Values`.
        self.calls = Calls(proxy(self))
        self.fields = Fields(proxy(self))
        self._pending: deque[tuple[At, Held]] = deque()
        self._seen: set[object] = set()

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
    def lost(self, what: str, held: Held, at: At, how: str, *, is_gone: bool = False) -> None:
        """Note that it cannot be followed from here. What is gone is now in another package's hands."""

    def presumed(self, held: Held) -> Held:
        """What to follow from a field that is read on something unknown, and may be a namesake."""
        return held

    def run(self) -> None:
        while self._pending or self.calls.receivers:
            if not self._pending:
                self.calls.settle_receiver(*self.calls.receivers.pop())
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
                self.calls.host_members.add(at.node)

    def is_new(self, *fact: object) -> bool:
        known = len(self._seen)
        self._seen.add(fact)
        return len(self._seen) > known

    def bind(self, target: At, held: Held) -> None:
        """A parameter, a pattern or the left of an assignment receives it."""
        node, kind = target.node, target.node.type
        if kind in ("identifier", "shorthand_property_identifier_pattern"):
            self._bind_name(target, held)
        elif kind in (*TYPED_PARAMETERS, "assignment_pattern", "object_assignment_pattern"):
            inner = target.field("pattern") or target.field("left") or target
            self.bind(inner, held)
            if has_token(node, "accessibility_modifier") or has_token(node, "readonly"):
                self.fields.store(self.values.owner_of_this(target), text(inner.node), held, target)
        elif kind == "object_pattern":
            for member in parts(node):
                self.destructure(target.to(member), held)
        elif kind == "array_pattern" and held.way[:1] == (ELEMENT,):
            for element in parts(node):
                is_rest = element.type == "rest_pattern"
                self.bind(
                    target.to(parts(element)[0] if is_rest else element), held if is_rest else held.opened
                )
        elif kind in ACCESSES:
            self.fields.assign_member(target, held)
        elif unwrapped(node) != node:
            self.bind(target.to(unwrapped(node)), held)
        else:
            self.lost("escape", held, target, "is gathered with other values")

    def destructure(self, member: At, held: Held) -> None:
        if member.node.type == "rest_pattern":
            self.bind(member.to(parts(member.node)[0]), held)
            return
        for inner in self._member(member.field("left") or member, held):
            self.bind(member.field("value") or member, inner)

    def _step(self, at: At, held: Held) -> None:
        node = at.node
        parent = at.to(node.parent or node)
        kind = parent.node.type
        if kind in WRAPPERS:
            self.follow(parent, held)
        elif kind in ACCESSES and parent.field("object") == at:
            for inner in () if is_in_type_query(parent.node) else self._member(parent, held):
                self.follow(parent, inner)
        elif kind == "arguments":
            self.calls.argument(at, parent.to(parent.node.parent or node), held)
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
            self.fields.define(at if kind == "object" else parent, held)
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
                yield from self._promise_member(access, key, held)
            elif step is None:
                yield from self.read(held.path, key, access)
            elif key == step:
                yield held.opened
            elif step == RESULT and key in ("call", "apply", "bind"):
                yield held.inside(RESULT) if key == "bind" else held

    def _promise_member(self, access: At, key: str, held: Held) -> Iterator[Held]:
        call = access.to(access.node.parent or access.node)
        if key != "then":
            yield held.inside(RESULT)
        elif call.field("function") == access and (given := arguments(call.node)):
            self.calls.give(self.values.of(call.to(given[0])), 0, held, access)
        else:
            self.lost("escape", held, access, "is passed on through a promise")

    def _array_member(self, access: At, key: str | None, held: Held) -> Iterator[Held]:
        call = access.node.parent
        if key in VISITORS and call:
            for visitor in arguments(call)[:1]:
                self.calls.give(self.values.of(access.to(visitor)), 0, held.opened, access)
                self.calls.give(self.values.of(access.to(visitor)), 2, held, access)
        if key is None:
            yield held.opened
        elif key in ("at", "find", "findLast", "pop", "shift"):
            yield held.opened.inside(RESULT)
        elif key in ("filter", "slice"):
            yield held.inside(RESULT)
        elif key not in (*VISITORS, "length", "includes", "push"):
            self.lost("escape", held, access, "is in a list that the scan does not follow")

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
            self.fields.define(function, held if has_token(function.node, "get") else held.inside(RESULT))
        else:
            self.follow(function, held.inside(RESULT))


def _is_tagged(part: At) -> bool:
    """A tag gets the values of its template, and not their text."""
    if part.node.type != "template_substitution":
        return False
    return part.source.ancestors(part.node)[1].type == "call_expression"
