"""What the functions of one file take from their arguments, told from the syntax tree alone."""

import re
from collections.abc import Iterator
from functools import lru_cache

from tree_sitter import Node

from dshrig.javascript.scopes import Scopes
from dshrig.javascript.source import find_words
from dshrig.javascript.syntax import (
    ACCESSES,
    FUNCTIONS,
    ancestors,
    arguments,
    enclosing,
    field,
    is_assigned,
    key_node,
    literal,
    outermost,
    parts,
    plain_name,
    runtime_parameters,
    text,
    unwrapped,
)

# React hands the second argument to the component in the first.
MAKES_ELEMENT = re.compile(r"\b(createElement|jsxs?)$")


class _Tree:
    def __init__(self, root: Node) -> None:
        self.root, self._code = root, b" " * root.start_byte + (root.text or b"")
        self.scopes = Scopes(self)

    def words(self, word: str, within: Node | None = None) -> Iterator[Node]:
        return find_words(self, self._code, word, within)

    def ancestors(self, node: Node) -> list[Node]:
        return ancestors(self.root, node)


_tree = lru_cache(maxsize=2)(_Tree)


def definition(name: Node) -> Node | None:
    """The one function or value that a name stands for."""
    scopes = _tree(enclosing(name)).scopes
    if name.type != "identifier" or not (binding := scopes.binding(name)):
        return None
    declared, *again = scopes.declarations(binding)
    holder = declared.parent
    if (
        again
        or not holder
        or field(holder, "name") != declared
        or any(map(is_assigned, scopes.uses(binding)))
    ):
        return None
    value = holder if holder.type in FUNCTIONS else field(holder, "value")
    return value and unwrapped(value)


def keys_read(function: Node, index: int) -> set[str] | None:
    """All that it reads of an argument. None where it keeps that, hands it on or reads it by any name."""
    if (pattern := _parameter(function, index)) is None:
        return None
    return _keys_of(pattern) if pattern != function else set()


def is_ignored(value: Node) -> bool:
    """Whether it is handed, alone or in an object, to a function of this file that never looks at it."""
    given, key = outermost(value), None
    holder = given.parent
    if given.type == "shorthand_property_identifier" and holder:
        given, key = outermost(holder), given
    elif holder and holder.parent and holder.type == "pair" and field(holder, "value") == given:
        given, key = outermost(holder.parent), key_node(holder)
    if not (receiver := _receiver(given)) or (pattern := _parameter(*receiver)) is None:
        return False
    if pattern == receiver[0]:
        return True
    if key is None:
        return pattern.type == "identifier" and not _uses(pattern)
    read = _keys_of(pattern)
    return read is not None and key.type != "computed_property_name" and plain_name(key) not in read


def _receiver(argument: Node) -> tuple[Node, int] | None:
    holder = argument.parent
    call = holder.parent if holder and holder.type == "arguments" else None
    if not call or not (callee := field(call, "function")):
        return None
    given, callee = arguments(call), unwrapped(callee)
    index = given.index(argument)
    if any(one.type == "spread_element" for one in given[:index]):
        return None
    function = definition(callee)
    if index == 1 and MAKES_ELEMENT.search(text(function or callee)):
        function, index = definition(given[0]), 0
    return (function, index) if function and function.type in FUNCTIONS else None


def _parameter(function: Node, index: int) -> Node | None:
    """The function itself where it has none at that place. None where that cannot be told."""
    declared = [field(one, "pattern") or field(one, "left") or one for one in runtime_parameters(function)]
    has_rest = any(one.type == "rest_pattern" for one in declared[: index + 1])
    if has_rest or any(_tree(enclosing(function)).words("arguments", function)):
        return None
    return declared[index] if index < len(declared) else function


def _uses(name: Node) -> list[Node]:
    scopes = _tree(enclosing(name)).scopes
    binding = scopes.binding(name)
    return scopes.uses(binding) if binding else [name]


def _keys_of(pattern: Node) -> set[str] | None:
    if pattern.type == "object_pattern":
        keys = [key_node(field(one, "left") or one) for one in parts(pattern)]
        is_open = any(not key or key.type == "computed_property_name" for key in keys)
        return None if is_open else set(map(plain_name, keys))
    if pattern.type != "identifier":
        return None
    found = [_keys_at(outermost(use)) for use in _uses(pattern)]
    return None if None in found else set().union(*filter(None, found))


def _keys_at(use: Node) -> set[str] | None:
    user = use.parent
    if user and user.type in ACCESSES and field(user, "object") == use:
        key = text(field(user, "property")) or literal(field(user, "index"))
        return {key} if key else None
    target = field(user, "name") if field(user, "value") == use else None
    return _keys_of(target) if target and target.type == "object_pattern" else None
