"""Change one value of a package.json, in the layout that the file has."""

import codecs
import json
import re
from dataclasses import dataclass

from tree_sitter import Node, Parser

from dshrig.base.errors import InputError
from dshrig.javascript.modules import JAVASCRIPT
from dshrig.javascript.syntax import parts

FILE = "package.json"


@dataclass(frozen=True)
class Setting:
    path: tuple[str, ...]
    # None removes the key.
    value: str | bool | None
    # True adds the value to a list.
    is_item: bool = False


def with_setting(content: bytes, setting: Setting) -> bytes:
    mark = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
    # In parentheses, JSON is an expression of JavaScript.
    code = b"(%s)" % content.removeprefix(mark)
    holder = parts(parts(parts(Parser(JAVASCRIPT).parse(code).root_node)[0])[0])[0]
    start, end, text = _change(code, holder, setting.path, setting)
    return mark + (code[:start] + text + code[end:])[1:-1]


def _change(code: bytes, holder: Node, path: tuple[str, ...], setting: Setting) -> tuple[int, int, bytes]:
    pairs = {json.loads(parts(pair)[0].text or b""): pair for pair in parts(holder)}
    if path[0] not in pairs:
        if setting.value is None:
            return 0, 0, b""
        value: object = [setting.value] if setting.is_item else setting.value
        for key in reversed(path[1:]):
            value = {key: value}
        return _appended(code, holder, f"{json.dumps(path[0], ensure_ascii=False)}: ", value)
    pair = pairs[path[0]]
    node = parts(pair)[1]
    kind, words = ("object", "an object") if path[1:] else ("array", "a list")
    if (path[1:] or setting.is_item) and node.type != kind:
        raise InputError(f'In {FILE}, "{path[0]}" must be {words}. Repair or remove it.')
    if path[1:]:
        is_emptied = setting.value is None and [*json.loads(node.text or b"")] == [*path[1:]]
        if not is_emptied:
            return _change(code, node, path[1:], setting)
    if setting.is_item:
        is_there = setting.value in json.loads(node.text or b"")
        return (0, 0, b"") if is_there else _appended(code, node, "", setting.value)
    if setting.value is not None:
        return node.start_byte, node.end_byte, json.dumps(setting.value, ensure_ascii=False).encode()
    if following := pair.next_named_sibling:
        return pair.start_byte, following.start_byte, b""
    return (pair.prev_named_sibling or holder.children[0]).end_byte, pair.end_byte, b""


def _appended(code: bytes, holder: Node, label: str, value: object) -> tuple[int, int, bytes]:
    if not (members := parts(holder)):
        text = label + json.dumps(value, ensure_ascii=False)
        return holder.start_byte + 1, holder.end_byte - 1, text.encode()
    last = members[-1]
    gap = re.search(
        rb"\r?\n[ \t]*\Z", code[last.prev_sibling.end_byte : last.start_byte] if last.prev_sibling else b""
    )
    step = re.search(rb"\n([ \t]+)\S", code)
    text = label + json.dumps(value, ensure_ascii=False, indent=step[1].decode() if gap and step else None)
    space = gap[0] if gap else b" "
    return last.end_byte, last.end_byte, b"," + space + text.encode().replace(b"\n", space)
