"""Whether two commands differ only in how they quote. Neither is run."""

import re

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

_PARSER = Parser(Language(tree_sitter_bash.language()))
_SPECIAL = re.compile(rb"""[\s|&;()<>'"\\$`*?\[\]{}]""")
_ESCAPE = re.compile(rb"\\(.)", re.DOTALL)
_ESCAPE_IN_DOUBLE_QUOTES = re.compile(rb'\\([$`"\\])')
_ESCAPE_IN_ANSI_QUOTES = re.compile(rb"""\\(['"\\])""")


def reads_alike(one: str, other: str) -> bool:
    return one == other or _requoted(one) == _requoted(other)


def _requoted(command: str) -> bytes:
    """With no quotes, and a backslash before each special character that they made literal."""
    source = command.encode("utf-8", "surrogatepass")
    root = _PARSER.parse(source).root_node
    if root.has_error:
        return b"\0" + source
    return source[: root.start_byte] + _render(root, source) + source[root.end_byte :]


def _render(node: Node, source: bytes) -> bytes:
    text = source[node.start_byte : node.end_byte]
    if node.type == "raw_string":
        return _literal(text[1:-1])
    if node.type == "ansi_c_string":
        return _literal(_ESCAPE_IN_ANSI_QUOTES.sub(rb"\1", text[2:-1]))
    if node.type == "word":
        return _ESCAPE.sub(lambda escape: _literal(escape[1]), text)
    is_string = node.type == "string"
    between = _double_quoted if is_string else bytes
    parts, at = [], node.start_byte + is_string
    for child in node.named_children:
        if child.type != "string_content":
            parts += [between(source[at : child.start_byte]), _render(child, source)]
            at = child.end_byte
    return b"".join((*parts, between(source[at : node.end_byte - is_string])))


def _double_quoted(text: bytes) -> bytes:
    return _literal(_ESCAPE_IN_DOUBLE_QUOTES.sub(rb"\1", text))


def _literal(text: bytes) -> bytes:
    return _SPECIAL.sub(rb"\\\g<0>", text)
