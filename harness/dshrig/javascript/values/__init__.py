"""What an expression may be, worked out backwards from where it is used."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice, product
from weakref import proxy

from tree_sitter import Node

from dshrig.javascript.program import Program
from dshrig.javascript.source import At
from dshrig.javascript.syntax import (
    CLASSES,
    FIELDS,
    FUNCTIONS,
    arguments,
    field_text,
    has_token,
    key_node,
    parts,
    plain_name,
    text,
    unwrapped,
)
from dshrig.javascript.values.exports import Exports
from dshrig.javascript.values.kinds import (
    EITHER_SIDE,
    Foreign,
    Instance,
    Items,
    Text,
    Value,
    elements,
    is_host_export,
)
from dshrig.javascript.values.objects import Objects
from dshrig.javascript.values.variables import Variables

_MAX_TEXTS = 256
# These return their first argument. The names with underscores are compilers' helpers.
_IDENTITIES = (
    "Object.assign",
    "Object.freeze",
    "Promise.all",
    "Promise.resolve",
    "__rewriteRelativeImportExtension",
    "__toCommonJS",
    "__toESM",
    "__importStar",
    "__name",
)


class Values:
    def __init__(self, program: Program) -> None:
        self.program = program
        # A cycle would keep a package's syntax trees, whose size the garbage collector does not see.
        self.variables = Variables(proxy(self))
        self.objects = Objects(proxy(self))
        self.exports = Exports(proxy(self))
        # The functions that a table holds, each with the computed keys that may pick it.
        self.picked_by: dict[At, set[At]] = defaultdict(set)
        self._known: dict[object, list[Value]] = {}

    def of(self, at: At | None) -> list[Value]:
        return [None] if at is None else self.once(at, self._evaluate(at.to(unwrapped(at.node))))

    def members(self, owners: Iterable[Value], key: str) -> list[Value]:
        found: list[Value] = []
        for owner in owners:
            written = self.objects.member(owner, key)
            found += self.once((owner, key), self.variables.filled(written, self.objects.accesses(key)))
        return found

    def keys(self, access: At) -> list[str | None]:
        """The names that a member access, or a member's own name, may stand for."""
        node = access.node
        name = node.child_by_field_name("index") or key_node(node)
        if name is None:
            return [None]
        if name.type == "computed_property_name":
            name = parts(name)[0]
        elif node.type != "subscript_expression":
            return [plain_name(name)]
        if text(name).startswith(("Symbol.", "Service.")):
            return [text(name)]
        return [value.value if isinstance(value, Text) else None for value in self.of(access.to(name))]

    def owner_of_this(self, at: At) -> Value:
        chain = at.source.ancestors(at.node)
        for index, node in enumerate(chain):
            if node.type in FIELDS or (node.type in FUNCTIONS and node.type != "arrow_function"):
                holder = next((n for n in chain[index + 1 : index + 3] if n.type != "pair"), node)
                if holder.type == "class_body":
                    owner = at.to(chain[index + 2])
                    return owner if has_token(node, "static") else Instance(owner)
                return at.to(holder) if holder.type == "object" else None
        return None

    def once(self, key: object, values: Iterator[Value]) -> list[Value]:
        if key not in self._known:
            # What is defined through itself may be anything.
            self._known[key] = [None]
            self._known[key] = list(dict.fromkeys(values))
        return self._known[key]

    def read(self, owners: list[Value], access: At) -> Iterator[Value]:
        for key in self.keys(access):
            yield from elements(owners) if key is None else self.members(owners, key)
            if key is None and (index := access.field("index")):
                for function in self.objects.functions(owners):
                    self.picked_by[function].add(index)
                    yield function

    def returned(self, functions: list[Value]) -> Iterator[Value]:
        for function in functions:
            body = function.field("body") if isinstance(function, At) else None
            if body is None or body.node.type == "class_body":
                yield function if isinstance(function, Foreign) and function.module else None
            elif body.node.type != "statement_block":
                yield from self.of(body)
            else:
                for keyword in body.source.words("return", body.node):
                    statement, *above = body.source.ancestors(keyword)
                    inner = next(node for node in above if node.type in FUNCTIONS)
                    if keyword.type == "return" and body.to(inner) == function:
                        yield from (value for part in parts(statement) for value in self.of(body.to(part)))

    def _evaluate(self, at: At) -> Iterator[Value]:
        node, kind = at.node, at.node.type
        if kind in FUNCTIONS or kind in CLASSES or kind == "object":
            yield at
        elif kind in ("identifier", "shorthand_property_identifier"):
            binding = self.program.scopes[at.source].binding(node)
            if binding:
                yield from self.once(binding, self.variables.of(at.source, binding))
            else:
                yield Foreign("", text(node))
        elif kind in ("string", "template_string"):
            yield from self._joined(at, parts(node))
        elif kind == "array":
            yield Items(tuple(value for element in parts(node) for value in self.of(at.to(element))))
        elif kind == "spread_element":
            yield from elements(self.of(at.to(parts(node)[0])))
        elif kind in ("member_expression", "subscript_expression"):
            yield from self.read(self.of(at.field("object")), at)
        elif kind == "call_expression":
            yield from self._result(at)
        elif kind == "new_expression":
            yield from map(Instance, self.of(at.field("constructor")))
        elif kind == "this":
            yield self.owner_of_this(at)
        elif kind == "ternary_expression":
            yield from (*self.of(at.field("consequence")), *self.of(at.field("alternative")))
        elif kind == "binary_expression" and field_text(node, "operator") in EITHER_SIDE:
            yield from (*self.of(at.field("left")), *self.of(at.field("right")))
        elif kind == "binary_expression" and field_text(node, "operator") == "+":
            yield from self._joined(at, parts(node))
        elif kind in ("assignment_expression", "sequence_expression"):
            yield from self.of(at.to(parts(node)[-1]))
        elif kind not in ("undefined", "null") and text(node) != "void 0":
            yield None

    def _joined(self, at: At, pieces: list[Node]) -> Iterator[Value]:
        choices = [
            [Text(text(piece), at)]
            if piece.type == "string_fragment"
            else self.of(at.to(parts(piece)[0] if piece.type == "template_substitution" else piece))
            for piece in pieces
        ]
        for count, choice in enumerate(islice(product(*choices), _MAX_TEXTS + 1)):
            texts = [piece.value for piece in choice if isinstance(piece, Text)]
            yield Text("".join(texts), at) if len(texts) == len(choice) and count < _MAX_TEXTS else None

    def _result(self, call: At) -> Iterator[Value]:
        callee = call.field("function") or call
        name = text(callee.node)
        given = [call.to(argument) for argument in arguments(call.node)]
        method = field_text(callee.node, "property")
        if name in ("import", "require") and given:
            for value in self.of(given[0]):
                yield self.exports.module(value.value, call.source) if isinstance(value, Text) else None
        elif name in _IDENTITIES and given:
            yield from self.of(given[0])
        elif method == "map" and given:
            yield Items(tuple(self.returned(self.of(given[0]))))
        elif method == "bind" and len(given) <= 1:
            yield from self.of(callee.field("object"))
        else:
            for function in self.of(callee):
                if given and is_host_export(function, "defineTool"):
                    yield from self.of(given[0])
                else:
                    yield from self.returned([function])
