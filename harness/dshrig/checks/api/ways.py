"""Whether there is a way to a place in the code that no test for the host's features shuts."""

import re
from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import cache

from tree_sitter import Node

from dshrig.checks.tripwires.fallback import outcome
from dshrig.javascript.program import WHOLE
from dshrig.javascript.source import At, Source
from dshrig.javascript.syntax import (
    CLASSES,
    EXITS,
    FUNCTION_DECLARATIONS,
    FUNCTIONS,
    base_of,
    field_text,
    has_token,
    is_assignment,
    parts,
    plain_name,
    starts_in,
    text,
    unwrapped,
)
from dshrig.javascript.values import Values

_ASKS_VERSION = re.compile(r"version|legacy|compat", re.IGNORECASE)
_DEFINITIONS = (*FUNCTIONS, *CLASSES, "object")
_FLAGS = ("variable_declarator", *FUNCTION_DECLARATIONS)
_MAX_HOPS = 2


class Way(IntEnum):
    # Each is behind a test for something that differs between the hosts.
    SHUT = 0
    # Nothing is seen to call it, or a test on the way may be about the host.
    DOUBTFUL = 1
    OPEN = 2


class Ways:
    def __init__(self, values: Values, entries: list[Source], looks: Iterable[At], is_wary: bool) -> None:
        """`looks` tell the hosts apart. Where it is wary, any other test might do so too."""
        self._program, self._entries, self._is_wary = values.program, entries, is_wary
        self._picked_by = values.picked_by
        self._looks = list(looks)
        self._known: dict[At, Way] = {}
        self._looked: dict[tuple[At, int], bool] = {}
        # In a bundle of megabytes, thousands of places ask the same.
        self._users, self._tests, self._everywhere = (
            cache(self._find_users),
            cache(_tests_at),
            cache(self._words),
        )

    def to(self, at: At) -> Way:
        if at not in self._known:
            # A circle of calls is no way in.
            self._known[at] = Way.SHUT
            self._known[at] = self._find(at)
        return self._known[at]

    def _find(self, at: At) -> Way:
        best, child = Way.OPEN, at.node
        for above in at.source.ancestors(at.node):
            # The key into a table of functions is a test, as in a `switch`.
            for test in (*self._tests(at.to(above), child), *self._picked_by.get(at.to(above), ())):
                if self._has_look(test, 0):
                    return Way.SHUT
                if self._is_wary or _ASKS_VERSION.search(text(test.node)):
                    best = Way.DOUBTFUL
            if (users := self._users(at.to(above), child)) is not None:
                return min(best, max(map(self.to, users), default=Way.DOUBTFUL))
            child = above
        return min(best, self._to_file(at.source))

    def _to_file(self, source: Source) -> Way:
        importers = (link.at for link in self._program.importers[source])
        ways = (
            Way.SHUT if at.node.type == "call_expression" and _falls_back(at) else self.to(at)
            for at in importers
        )
        return Way.OPEN if source in self._entries else max(ways, default=Way.DOUBTFUL)

    def _words(self, word: str) -> list[At]:
        return [At(source, node) for source in self._program.sources for node in source.words(word)]

    def _find_users(self, holder: At, child: Node) -> list[At] | None:
        """Where a definition is named. None for what runs as it is reached, or is the host's to call."""
        node, name = holder.node, holder.field("name")
        if name is None or name.node == child:
            return None
        if node.type == "method_definition":
            body, type_ = holder.source.ancestors(node)[:2]
            if body.type != "class_body" or text(name.node) == "constructor":
                return None
            mentions = [word for word in self._everywhere(text(name.node)) if word != name]
            return mentions or (None if base_of(type_) else [])
        is_value = node.type == "variable_declarator" and unwrapped(child).type in _DEFINITIONS
        if is_value or node.type in FUNCTION_DECLARATIONS or node.type == "class_declaration":
            return self._mentions(name) if name.node.type == "identifier" else None
        return None

    def _mentions(self, name: At) -> list[At]:
        source, scopes = name.source, self._program.scopes[name.source]
        binding = scopes.binding(name.node)
        found, exported = [], []
        for use in scopes.uses(binding) if binding else ():
            if use.parent and use.parent.type == "export_specifier":
                exported.append(plain_name(use.parent.children[-1]))
            else:
                found.append(name.to(use))
        statement = source.ancestors(name.node)[-2]
        if statement.type == "export_statement" and binding and binding.scope == source.root:
            exported.append("default" if has_token(statement, "default") else text(name.node))
        for export in exported:
            if source in self._entries and export in ("apply", "default"):
                found.append(name.to(source.root))
            for link in self._program.importers[source]:
                if link.imported == export and not link.exported:
                    found += self._mentions(link.at)
                elif link.imported in (export, WHOLE):
                    found.append(link.at)
        return found

    def _has_look(self, test: At, hops: int) -> bool:
        """Also through the flags and helpers that it names."""
        if any(one.source is test.source and starts_in(one.node, test.node) for one in self._looks):
            return True
        if not self._looks or hops >= _MAX_HOPS:
            return False
        if (test, hops) not in self._looked:
            self._looked[test, hops] = any(self._has_look(one, hops + 1) for one in self._definitions(test))
        return self._looked[test, hops]

    def _definitions(self, test: At) -> Iterator[At]:
        scopes, nodes = self._program.scopes[test.source], [test.node]
        for node in nodes:
            nodes += node.named_children
            if node.type == "identifier" and (binding := scopes.binding(node)):
                holders = (name.parent for name in scopes.declarations(binding))
                yield from (test.to(one) for one in holders if one and one.type in _FLAGS)
            elif node.type == "member_expression" and field_text(node, "object") == "this":
                words = (
                    one.node
                    for one in self._everywhere(field_text(node, "property"))
                    if one.source is test.source
                )
                setters = (word.parent.parent for word in words if word.parent)
                yield from (test.to(one) for one in setters if one and is_assignment(one))


def _falls_back(call: At) -> bool:
    """An import that is tried, with something else in its place."""
    is_tried = any(one.type == "try_statement" for one in call.source.ancestors(call.node))
    return (is_tried or ".catch(" in text(call.node.parent and call.node.parent.parent)) and outcome(
        call.node
    ).is_served


def _tests_at(above: At, child: Node) -> list[At]:
    return list(map(above.to, _tests(above.node, child)))


def _tests(above: Node, child: Node) -> Iterator[Node]:
    """Those that decide whether the child runs."""
    test = None
    if above.type in ("if_statement", "ternary_expression"):
        test = above.child_by_field_name("condition")
    elif above.type == "switch_statement":
        test = above.child_by_field_name("value")
    elif field_text(above, "operator") in ("&&", "||", "??"):
        test = above.child_by_field_name("left")
    elif above.type == "arguments" and field_text(above.parent or above, "function").endswith(".inject"):
        test = parts(above)[0]
    elif above.type == "try_statement" and child.type == "catch_clause":
        test = above.child_by_field_name("body")
    elif above.type == "statement_block":
        for earlier in (one for one in above.named_children if one.end_byte <= child.start_byte):
            taken = earlier.child_by_field_name("consequence")
            if taken and (taken.type in EXITS or any(one.type in EXITS for one in parts(taken))):
                yield from _tests(earlier, taken)
    if test and test != child:
        yield test
