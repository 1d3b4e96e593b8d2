"""The parts of a node of JavaScript or TypeScript."""

from collections.abc import Iterator

from tree_sitter import Node

FUNCTION_VALUES = ("arrow_function", "function_expression", "generator_function")
FUNCTION_DECLARATIONS = ("function_declaration", "generator_function_declaration")
FUNCTIONS = frozenset({*FUNCTION_VALUES, *FUNCTION_DECLARATIONS, "method_definition"})
CLASSES = frozenset({"class", "class_declaration", "abstract_class_declaration"})
FIELDS = ("field_definition", "public_field_definition")
TYPED_PARAMETERS = ("required_parameter", "optional_parameter")
# Each has the value of the one expression in it.
WRAPPERS = frozenset(
    {
        "parenthesized_expression",
        "as_expression",
        "satisfies_expression",
        "non_null_expression",
        "type_assertion",
        "await_expression",
        "instantiation_expression",
    }
)
ACCESSES = ("member_expression", "subscript_expression")
EXITS = ("return_statement", "throw_statement", "continue_statement", "break_statement")
EQUALITIES = ("===", "!==", "==", "!=")


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def field(node: Node | None, name: str) -> Node | None:
    return node.child_by_field_name(name) if node else None


def field_text(node: Node, name: str) -> str:
    return text(node.child_by_field_name(name))


def parts(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"] if node else []


def has_token(node: Node, token: str) -> bool:
    return any(child.type == token for child in node.children)


def literal(node: Node | None) -> str | None:
    """The text of a string that is written out."""
    if node is None or node.type not in ("string", "template_string"):
        return None
    return None if has_token(node, "template_substitution") else text(node)[1:-1]


def key_node(member: Node) -> Node | None:
    """What names a member of an object, a class or a pattern."""
    if member.type.startswith("shorthand_property"):
        return member
    return next(filter(None, map(member.child_by_field_name, ("key", "name", "property"))), None)


def plain_name(node: Node | None) -> str:
    written = literal(node)
    return text(node) if written is None else written


def parameters(function: Node) -> list[Node]:
    lone = function.child_by_field_name("parameter")
    return [lone] if lone else parts(function.child_by_field_name("parameters"))


def runtime_parameters(function: Node) -> list[Node]:
    """Less TypeScript's `this`, which takes no argument."""
    return [each for each in parameters(function) if field_text(each, "pattern") != "this"]


def arguments(call: Node) -> list[Node]:
    return parts(call.child_by_field_name("arguments"))


def unwrapped(node: Node) -> Node:
    while node.type in WRAPPERS and (inner := parts(node)):
        node = inner[-1 if node.type == "type_assertion" else 0]
    return node


def is_in_type_query(access: Node) -> bool:
    """As in `let kind: typeof ctx.tools`, which does not run."""
    user = next((one for one in above(access) if one.type != "member_expression"), access)
    return user.type == "type_query"


def base_of(class_node: Node) -> Node | None:
    """The expression after `extends`."""
    for heritage in class_node.named_children:
        if heritage.type == "class_heritage":
            first = parts(heritage)[0]
            return None if first.type == "implements_clause" else first.child_by_field_name("value") or first
    return None


def outermost(node: Node) -> Node:
    while node.parent and node.parent.type in WRAPPERS:
        node = node.parent
    return node


def is_assignment(node: Node) -> bool:
    return node.type.endswith("assignment_expression")


def is_assigned(node: Node) -> bool:
    parent = node.parent
    return parent is not None and is_assignment(parent) and field(parent, "left") == node


def is_optional(link: Node) -> bool:
    """Whether an access or a call has `?.`."""
    return any(child.type in ("optional_chain", "?.") for child in link.children)


def starts_in(node: Node, outer: Node | None) -> bool:
    return outer is not None and outer.start_byte <= node.start_byte < outer.end_byte


def above(node: Node) -> Iterator[Node]:
    """Innermost first."""
    while parent := node.parent:
        yield (node := parent)


def enclosing(node: Node, *endings: str) -> Node:
    """The nearest node above whose type ends in one of these, or else the whole program."""
    return next((one for one in above(node) if one.type.endswith((*endings, "program"))), node)


def ancestors(root: Node, node: Node) -> list[Node]:
    """All of `above` in one descent, where `Node.parent` searches from the root at every step."""
    chain = []
    step: Node | None = root
    while step is not None and step != node:
        chain.append(step)
        step = step.child_with_descendant(node)
    return chain[::-1]
