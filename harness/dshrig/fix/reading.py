"""What the hand-written recipes ask of a plugin's code."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from dshrig.fix.draft import Draft
from dshrig.fix.script import Script
from dshrig.javascript.scopes import bound_by
from dshrig.javascript.syntax import (
    FUNCTIONS,
    above,
    arguments,
    field,
    field_text,
    is_assigned,
    is_in_type_query,
    key_node,
    literal,
    outermost,
    parameters,
    parts,
    plain_name,
    text,
    unwrapped,
)

_BROWSERS = re.compile(r"(^|/)client[./]")
_TOOLING = re.compile(r"(scripts|tools|bin)/|build\.")


def half(draft: Draft, *, browser: bool) -> list[Script]:
    """The scripts that run in the page, or those that run in the host."""
    return [
        script
        for file, script in draft.scripts.items()
        if not _TOOLING.match(file)
        and browser == bool(_BROWSERS.search(file) or re.search(rb"__ModuleLoader__\W+load\(", script.code))
    ]


def function_around(node: Node) -> Node | None:
    return next((one for one in above(node) if one.type in FUNCTIONS), None)


def last_name(node: Node | None) -> str:
    """`c` of `a.b.c`, and of `c`."""
    inner = unwrapped(node) if node else None
    return text(inner if inner and inner.type == "identifier" else field(inner, "property"))


def reads(script: Script, name: str) -> Iterator[tuple[Node, Node]]:
    """Each `holder.name` that is read, with its holder."""
    for word in script.words(name):
        access = word.parent
        if access and field(access, "property") == word and (holder := field(access, "object")):
            whole = outermost(access)
            is_changed = is_assigned(whole) or text(whole.parent).startswith("delete ")
            if not (is_changed or is_in_type_query(access)):
                yield access, holder


def call_of(callee: Node | None) -> Node | None:
    call = callee.parent if callee else None
    return call if call and field(call, "function") == callee else None


def method_calls(script: Script, name: str) -> Iterator[tuple[Node, Node]]:
    """Each `holder.name(...)`, with its holder."""
    return ((call, holder) for access, holder in reads(script, name) if (call := call_of(access)))


def function_calls(script: Script, name: str) -> list[Node]:
    return [call for word in script.words(name) if (call := call_of(word))]


def members(node: Node | None) -> dict[str, Node]:
    """Those of an object that is written out. A spread has the empty name."""
    inner = unwrapped(node) if node else None
    return (
        {plain_name(key_node(one)): one for one in parts(inner)} if inner and inner.type == "object" else {}
    )


def value_of(member: Node) -> Node:
    return field(member, "value") or member


def declaration(name: Node, at: Node | None = None) -> Node | None:
    """Where a name is declared, as seen from its own place or from another."""
    for scope in above(at or name):
        statements = [field(one, "declaration") or one for one in parts(scope)]
        declared = [one for one in statements if one.type in ("lexical_declaration", "variable_declaration")]
        names = (bound for one in (*parameters(scope), *declared) for bound in bound_by(one))
        if found := next((one for one in names if text(one) == text(name)), None):
            return found
    return None


def origin(node: Node) -> Node:
    """The expression that a variable was declared with. Any other is its own origin."""
    node = unwrapped(node)
    name = declaration(node) if node.type in ("identifier", "shorthand_property_identifier") else None
    declarator = name.parent if name else None
    value = field(declarator, "value") if declarator and declarator.type == "variable_declarator" else None
    return unwrapped(value) if value else node


def lookup(node: Node, service: str) -> Node | None:
    """The `ctx` of `ctx.service` or `ctx.get('service')`."""
    node = unwrapped(node)
    if node.type == "call_expression" and [*map(literal, arguments(node))] == [service]:
        node, service = field(node, "function") or node, "get"
    return field(node, "object") if field_text(node, "property") == service else None


def context_of(holder: Node, service: str) -> Node | None:
    """As `lookup`, also through a variable, if the context is still in reach there."""
    source = origin(holder)
    context = lookup(source, service)
    if context is None or source == unwrapped(holder):
        return context
    name = unwrapped(context)
    return context if name.type == "identifier" and declaration(name) == declaration(name, holder) else None


def constant(node: Node, scripts: list[Script]) -> str | None:
    """The string that an expression stands for, also by way of another file's constant."""
    node = origin(node)
    if last_name(field(node, "function")) == "settingsNamespace" and arguments(node):
        return constant(arguments(node)[0], scripts)
    if node.type != "identifier":
        return literal(node)
    holders = (word.parent for script in scripts for word in script.words(text(node)))
    values = [field(one, "value") for one in holders if one and field_text(one, "name") == text(node)]
    found = {constant(one, []) for one in values if one}
    return found.pop() if len(found) == 1 else None


def named_imports(script: Script, module: str) -> Iterator[tuple[Node, list[Node]]]:
    """Each `import { ... } from module` that is more than types, with its specifiers."""
    for statement in parts(script.root):
        is_import = statement.type == "import_statement" and literal(field(statement, "source")) == module
        if is_import and not re.match(r"import\s+type\b", text(statement)):
            clause = parts(parts(statement)[0])
            if [one.type for one in clause] == ["named_imports"]:
                yield statement, parts(clause[0])


def top_function(script: Script, name: str) -> Node | None:
    holders = (word.parent for word in script.words(name))
    found = [
        one
        for one in holders
        if one and one.type == "function_declaration" and field_text(one, "name") == name
    ]
    return found[0] if len(found) == 1 else None
