"""What an expression may be, worked out backwards from where it is used."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, product

from tree_sitter import Node

from dshrig.portability.scan.program import WHOLE, Link, Program
from dshrig.portability.scan.scopes import Binding, bound_by
from dshrig.portability.scan.source import (
    CLASSES,
    FIELDS,
    FUNCTIONS,
    TYPED_PARAMETERS,
    WRAPPERS,
    At,
    Source,
    arguments,
    base_of,
    field_text,
    has_token,
    key_node,
    parts,
    plain_name,
    runtime_parameters,
    text,
    unwrapped,
)
from dshrig.portability.scan.support import is_host_module

_MAX_TEXTS = 256
EITHER_SIDE = ("??", "||", "&&")
VISITORS = ("map", "flatMap", "forEach", "filter", "find", "findLast", "some", "every")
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


@dataclass(frozen=True)
class Text:
    value: str
    at: At


@dataclass(frozen=True)
class Items:
    """An array, by what its elements may be."""

    values: tuple["Value", ...]


@dataclass(frozen=True)
class Instance:
    of: "Value"


@dataclass(frozen=True)
class Foreign:
    """From another package, or a global, which has no module."""

    module: str
    name: str


# `At` is a function, a class or an object where it is written; a `Source` is a module; None is anything.
Value = At | Source | Text | Items | Instance | Foreign | None


class Values:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._known: dict[object, list[Value]] = {}

    def of(self, at: At | None) -> list[Value]:
        return [None] if at is None else self._once(at, self._evaluate(at.to(unwrapped(at.node))))

    def members(self, owners: Iterable[Value], key: str) -> list[Value]:
        return [
            value
            for owner in owners
            for value in self._once((owner, key), self._filled(self._member(owner, key), self._accesses(key)))
        ]

    def later_members(self, definition: At) -> Iterator[At]:
        """The accesses through which an object is given members after it is written."""
        for use in self._aliases(map(definition.to, self._uses_of(definition))):
            access = use.to(use.node.parent or use.node)
            outer = access.to(access.node.parent or use.node)
            if access.field("object") == use and outer.field("left") == access and _assigns(outer.node):
                yield access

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

    def bases(self, class_at: At) -> list[Value]:
        base = base_of(class_at.node)
        return self.of(class_at.to(base)) if base else []

    def lineage(self, class_at: At) -> list[At]:
        """The class, and those in the package that it descends from."""
        line = [class_at]
        for each in line:
            line += [base for base in self.bases(each) if isinstance(base, At) and base not in line]
        return line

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

    def _once(self, key: object, values: Iterator[Value]) -> list[Value]:
        if key not in self._known:
            # What is defined through itself may be anything.
            self._known[key] = [None]
            self._known[key] = list(dict.fromkeys(values))
        return self._known[key]

    def _evaluate(self, at: At) -> Iterator[Value]:
        node, kind = at.node, at.node.type
        if kind in FUNCTIONS or kind in CLASSES or kind == "object":
            yield at
        elif kind in ("identifier", "shorthand_property_identifier"):
            binding = self._program.scopes[at.source].binding(node)
            if binding:
                values = self._filled(self._variable(at.source, binding), self._mentions(at.source, binding))
                yield from self._once(binding, values)
            else:
                yield Foreign("", text(node))
        elif kind in ("string", "template_string"):
            yield from self._joined(at, parts(node))
        elif kind == "array":
            yield Items(tuple(value for element in parts(node) for value in self.of(at.to(element))))
        elif kind == "spread_element":
            yield from _elements(self.of(at.to(parts(node)[0])))
        elif kind in ("member_expression", "subscript_expression"):
            yield from self._read(self.of(at.field("object")), at)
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

    def _read(self, owners: list[Value], access: At) -> Iterator[Value]:
        for key in self.keys(access):
            yield from _elements(owners) if key is None else self.members(owners, key)

    def _variable(self, source: Source, binding: Binding) -> Iterator[Value]:
        scopes = self._program.scopes[source]
        for name in scopes.declarations(binding):
            yield from self._given_to(At(source, name))
        for use in scopes.uses(binding):
            parent = use.parent or use
            if _assigns(parent) and parent.child_by_field_name("left") == use:
                is_added_to = field_text(parent, "operator") == "+="
                yield from [None] if is_added_to else self.of(At(source, parent).field("right"))
            elif (
                use.type.endswith("_pattern")
                or parent.type.endswith("_pattern")
                or (parent.type == "for_in_statement" and parent.child_by_field_name("left") == use)
            ):
                yield None

    def _filled(self, values: Iterator[Value], uses: Iterator[At]) -> Iterator[Value]:
        """The values and, where one is an array, what its uses put into it later."""
        found = list(values)
        yield from found
        for use in self._aliases(uses) if any(isinstance(value, Items) for value in found) else ():
            access = use.to(use.node.parent or use.node)
            outer = access.to(access.node.parent or use.node)
            if access.field("object") != use:
                continue
            if field_text(access.node, "property") in ("push", "unshift", "splice"):
                yield Items(tuple(value for each in arguments(outer.node) for value in self.of(use.to(each))))
            elif access.field("index") and outer.field("left") == access and _assigns(outer.node):
                yield Items(tuple(self.of(outer.field("right"))))

    def _aliases(self, uses: Iterable[At]) -> list[At]:
        """The uses, and those of each variable and each helper's parameter that they are handed to."""
        found, known = list(uses), set[Binding]()
        for use in found:
            for name in self._receivers(use):
                scopes = self._program.scopes[name.source]
                binding = scopes.binding(name.node) if name.node.type == "identifier" else None
                if binding and binding not in known:
                    known.add(binding)
                    found += map(name.to, scopes.uses(binding))
        return found

    def _receivers(self, use: At) -> Iterator[At]:
        node = _outermost(use.node)
        parent = use.to(node.parent or node)
        if parent.node.type == "variable_declarator":
            yield parent.field("name") or parent
        elif parent.node.type == "arguments":
            callee = parent.to(parent.node.parent or node).field("function")
            for function in self.of(callee) if callee and callee.node.type == "identifier" else ():
                if isinstance(function, At) and function.node.type in FUNCTIONS:
                    for each in runtime_parameters(function.node)[parts(parent.node).index(node) :][:1]:
                        yield function.to(each.child_by_field_name("pattern") or each)

    def _mentions(self, source: Source, binding: Binding) -> Iterator[At]:
        yield from (At(source, use) for use in self._program.scopes[source].uses(binding))

    def _accesses(self, key: str) -> Iterator[At]:
        """Of this name on anything."""
        for source in list(self._program.sources):
            for word in source.words(key):
                if word.parent and word.parent.child_by_field_name("property") == word:
                    yield At(source, word.parent)

    def _given_to(self, target: At) -> Iterator[Value]:
        """What a declared name, or a pattern around one, receives."""
        parent = target.to(target.node.parent or target.node)
        kind = parent.node.type
        if kind == "variable_declarator":
            yield from self.of(parent.field("value")) if parent.field("value") else ()
        elif kind.startswith("import_") or kind == "namespace_import":
            for link in self._program.links[target.source]:
                yield from self._linked(link) if link.at == target else ()
        elif kind == "object_pattern":
            member = target.field("left") or target
            yield from self._read(list(self._given_to(parent)), member)
        elif kind == "for_in_statement" and has_token(parent.node, "of"):
            yield from _elements(self.of(parent.field("right")))
        elif kind in ("pair_pattern", "object_assignment_pattern", "assignment_pattern", *TYPED_PARAMETERS):
            if default := parent.field("value" if kind in TYPED_PARAMETERS else "right"):
                yield from self.of(default)
            yield from self._given_to(parent)
        elif kind == "formal_parameters" and parent.node.parent:
            index = runtime_parameters(parent.node.parent).index(target.node)
            yield from self._passed(parent.to(parent.node.parent), index)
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
                yield from _elements(self.of(callee.field("object")))
                return
            if callee and field_text(callee.node, "property") == "then":
                yield from self.of(callee.field("object"))
                return
        uses = self._uses_of(function)
        if not uses or any(node.type == "export_statement" for node in above[:3]):
            yield None
        for use in uses:
            call = use.parent or use
            given = arguments(call)[: index + 1]
            if call.child_by_field_name("function") != use or any(a.type == "spread_element" for a in given):
                yield None
            elif index < len(given):
                yield from self.of(function.to(given[index]))

    def _uses_of(self, definition: At) -> list[Node]:
        """Where the name that a function, a class or an object was given is used."""
        holder = _outermost(definition.node).parent or definition.node
        if field_text(holder, "left") == "module.exports":
            return _export_holders(definition.source)
        named = holder if holder.type == "variable_declarator" else definition.node
        name = named.child_by_field_name("name")
        scopes = self._program.scopes[definition.source]
        binding = scopes.binding(name) if name and named.type != "method_definition" else None
        return scopes.uses(binding) if binding else []

    def _result(self, call: At) -> Iterator[Value]:
        callee = call.field("function") or call
        name = text(callee.node)
        given = [call.to(argument) for argument in arguments(call.node)]
        method = field_text(callee.node, "property")
        if name in ("import", "require") and given:
            for value in self.of(given[0]):
                yield self._module(value.value, call.source) if isinstance(value, Text) else None
        elif name in _IDENTITIES and given:
            yield from self.of(given[0])
        elif method == "map" and given:
            yield Items(tuple(self._returned(self.of(given[0]))))
        elif method == "bind" and len(given) <= 1:
            yield from self.of(callee.field("object"))
        else:
            for function in self.of(callee):
                if given and is_host_export(function, "defineTool"):
                    yield from self.of(given[0])
                else:
                    yield from self._returned([function])

    def _returned(self, functions: list[Value]) -> Iterator[Value]:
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

    def _module(self, specifier: str, importer: Source) -> Value:
        if self._program.is_own(specifier):
            return self._program.load(specifier, importer)
        return Foreign(specifier, WHOLE)

    def _linked(self, link: Link) -> list[Value]:
        module = self._module(link.specifier, link.at.source)
        return [module] if link.imported == WHOLE else self.members([module], link.imported)

    def _member(self, owner: Value, key: str) -> Iterator[Value]:
        match owner:
            case Source():
                yield from self._exported(owner, key)
            case Foreign(module, name):
                yield Foreign(module, key if name in (WHOLE, "default") else f"{name}.{key}")
            case Instance(At() as class_at):
                yield from self._instance_member(class_at, key)
            case At() if key in ("call", "apply") and owner.node.type in FUNCTIONS:
                yield None
            case At():
                yield from self._written(owner, key, static=owner.node.type in CLASSES)
                uses = self._aliases(map(owner.to, self._uses_of(owner)))
                for use in (*uses, owner.to(_outermost(owner.node))):
                    yield from self._assigned(use.source, [use.node], key)
                if owner.node.type in CLASSES:
                    yield from self.members((b for b in self.bases(owner) if isinstance(b, At)), key)
            case _:
                yield None

    def _instance_member(self, class_at: At, key: str) -> list[Value]:
        found: list[Value] = []
        heirs = [each for each in self._subclasses() if class_at in self.lineage(each)[1:]]
        for each in (*self.lineage(class_at), *heirs):
            found += self._written(each, key, static=False)
            accesses = (word.parent for word in each.source.words(key, each.node))
            selves = [a.children[0] for a in accesses if a and field_text(a, "object") == "this"]
            found += self._assigned(each.source, selves, key)
        return found or [None]

    def _subclasses(self) -> list[At]:
        sources = self._program.sources
        found = (
            At(source, node)
            for source in sources
            for word in source.words("extends")
            for node in source.ancestors(word)[:3]
            if node.type in CLASSES
        )
        return [each for each in self._once(("subclasses", len(sources)), found) if isinstance(each, At)]

    def _written(self, owner: At, key: str, *, static: bool) -> Iterator[Value]:
        """The members that an object's or a class's own text gives it."""
        body = owner.node.child_by_field_name("body") if owner.node.type in CLASSES else owner.node
        for member in map(owner.to, parts(body) if body and body.type in ("object", "class_body") else ()):
            node = member.node
            if node.type == "spread_element":
                yield from self.members(self.of(owner.to(parts(node)[0])), key)
            elif owner.node.type == "object" and None in self.keys(member):
                yield None
            elif key_node(node) and key in self.keys(member) and has_token(node, "static") == static:
                if node.type == "method_definition":
                    yield from self._returned([member]) if has_token(node, "get") else [member]
                elif node.type == "shorthand_property_identifier":
                    yield from self.of(member)
                elif value := member.field("value"):
                    yield from self.of(value)

    def _assigned(self, source: Source, uses: Iterable[Node], key: str) -> Iterator[Value]:
        """The members that are added later, by assignment or by a compiler's helper."""
        for use in uses:
            parent = At(source, use.parent or use)
            outer = parent.to(parent.node.parent or use)
            if outer.node.type == "assignment_expression" and outer.field("left") == parent:
                if parent.node.child_by_field_name("object") == use and {key, None} & {*self.keys(parent)}:
                    yield from self.of(outer.field("right"))
            elif parent.node.type == "arguments" and parts(parent.node)[0] == use:
                yield from self._defined(outer, key)

    def _defined(self, call: At, key: str) -> Iterator[Value]:
        helper = field_text(call.node, "function")
        given = [call.to(argument) for argument in arguments(call.node)[1:]]
        if helper == "Object.assign":
            yield from self.members((value for each in given for value in self.of(each)), key)
        elif helper == "__export" and given:
            yield from self._returned(self.members(self.of(given[0]), key))
        elif len(given) == 2 and given[0].node.type == "string" and plain_name(given[0].node) == key:
            described = self.of(given[1])
            if helper == "Object.defineProperty":
                yield from (
                    *self.members(described, "value"),
                    *self._returned(self.members(described, "get")),
                )
            else:
                yield from described

    def _exported(self, source: Source, key: str) -> list[Value]:
        links = self._program.links[source]
        found = [value for link in links if link.exported == key for value in self._linked(link)]
        statements = [node for node in source.root.named_children if node.type == "export_statement"]
        for statement in statements:
            if not statement.child_by_field_name("source"):
                found += self._exported_by(At(source, statement), key)
        if not statements:
            return list(self._common_js(source, key))
        if found or key == "default":
            return found
        modules = [module for link in links if link.exported == WHOLE for module in self._linked(link)]
        # Another package's names are unknown; were they counted, every module would seem to have `apply`.
        return self.members((module for module in modules if not isinstance(module, Foreign)), key)

    def _exported_by(self, statement: At, key: str) -> Iterator[Value]:
        declaration = statement.field("declaration")
        if has_token(statement.node, "default"):
            yield from self.of(declaration or statement.field("value")) if key == "default" else ()
        elif declaration and declaration.node.type in ("lexical_declaration", "variable_declaration"):
            for name in bound_by(declaration.node):
                yield from self.of(statement.to(name)) if text(name) == key else ()
        elif declaration:
            is_value = declaration.node.type in FUNCTIONS or declaration.node.type in CLASSES
            yield from [declaration] if is_value and field_text(declaration.node, "name") == key else ()
        elif not has_token(statement.node, "type"):
            for each in (each for clause in parts(statement.node) for each in parts(clause)):
                if each.type == "export_specifier" and plain_name(each.children[-1]) == key:
                    yield from self.of(statement.to(each.children[0]))

    def _common_js(self, source: Source, key: str) -> Iterator[Value]:
        holders = _export_holders(source)
        yield from self._assigned(source, holders, key)
        for holder in holders:
            assignment = At(source, holder.parent or holder)
            if text(holder) == "module.exports" and assignment.node.child_by_field_name("left") == holder:
                for value in self.of(assignment.field("right")):
                    inner = self.members([value], key)
                    yield from [value] if key == "default" and not inner else inner


def _export_holders(source: Source) -> list[Node]:
    """Each `exports` and `module.exports`."""
    words = source.words("exports")
    return [word.parent if word.parent and text(word.parent) == "module.exports" else word for word in words]


def _assigns(node: Node) -> bool:
    return node.type.endswith("assignment_expression")


def _outermost(node: Node) -> Node:
    while node.parent and node.parent.type in WRAPPERS:
        node = node.parent
    return node


def _elements(arrays: Iterable[Value]) -> Iterator[Value]:
    for array in arrays:
        yield from array.values if isinstance(array, Items) else [None]


def is_host_export(value: Value, name: str) -> bool:
    return isinstance(value, Foreign) and value.name == name and is_host_module(value.module)
