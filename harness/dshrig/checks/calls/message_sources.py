"""The sources that a plugin's code gives to messages for a conversation, which no call may get it to send."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from dshrig.checks.trace.scripts import scripts_of
from dshrig.checks.tripwires.source import Source, read_source
from dshrig.javascript.syntax import (
    FUNCTIONS,
    above,
    arguments,
    enclosing,
    field,
    key_node,
    literal,
    parts,
    plain_name,
    text,
)
from dshrig.plugins.host_half import host_side_files
from dshrig.plugins.plugin import Plugin, per_plugin

KIND = "message source"
_SINKS = ("followup", "steer", "inject", "additionalContexts")
# Its listener adds messages by returning them.
_STEP = "agent/pre-step"
_ADDS = re.compile(
    r"\bmessages\s*:\s*\[\s*\.\.\.|\.\.\.[\w.]*\bmessages\b|\.messages\.(push|unshift|concat)\("
)
_MAY_HAVE = re.compile(rb"(?<!ctx)(?<!slots)\.(followup|steer|inject)\b|additionalContexts|agent/pre-step")


@per_plugin
def message_sources(plugin: Plugin) -> list[dict[str, object]]:
    """None where it has several kinds of its own, as it may then pick one for each host."""
    found: dict[str, dict[str, object]] = {}
    is_likely = any(_MAY_HAVE.search(script.code.encode()) for script in scripts_of(plugin))
    for file, path in host_side_files(plugin).items() if is_likely else ():
        code = path.read_bytes()
        source = b"source" in code and _MAY_HAVE.search(code) and read_source(path)
        for node, fields, is_sent in _written(source) if source else ():
            frames = [{"path": plugin.folder + file, "line": node.start_point.row + 1}]
            surface: dict[str, object] = {
                "kind": KIND,
                "name": fields["kind"],
                "frames": frames,
                "schema": fields,
            }
            found[fields["kind"]] = found.get(fields["kind"]) or (surface if is_sent else {})
    found.pop("user", None)
    return list(filter(None, found.values())) if len(found) == 1 else []


def _written(source: Source) -> Iterator[tuple[Node, dict[str, str], bool]]:
    for word in source.words("kind"):
        if not (pair := word.parent) or not literal(field(pair, "value")) or not (node := pair.parent):
            continue
        fields = {plain_name(key_node(one)): literal(field(one, "value")) or "example" for one in parts(node)}
        if "plugin" in fields or (node.parent and plain_name(field(node.parent, "key")) == "source"):
            yield node, {key: value for key, value in fields.items() if key}, _is_sent(source, node)


def _is_sent(source: Source, node: Node) -> bool:
    """A message that only goes to a model is not stored, and no host minds its source."""
    if node.parent and node.parent.type == "ternary_expression":
        return False
    function = enclosing(node, *FUNCTIONS)
    holder = next((one for one in above(node) if field(one, "name")), function)
    name = re.compile(rf"\b{re.escape(text(field(holder, 'name')) or '$^')}\b")
    is_used = any(sender == function or name.search(text(sender)) for sender in _senders(source))
    return is_used and ".stream(" not in text(function)


def _senders(source: Source) -> Iterator[Node | None]:
    """The functions that hand messages to a conversation."""
    for word in (word for sink in _SINKS for word in source.words(sink)):
        if word.type != "identifier" and not text(field(word.parent, "object")).endswith(("ctx", "slots")):
            yield enclosing(word, *FUNCTIONS)
    for word in source.words(_STEP):
        call = enclosing(word, "call_expression")
        listener = next((one for one in arguments(call) if one.type in FUNCTIONS), None) if call else None
        if listener and _ADDS.search(text(listener)):
            yield listener
