"""A small function that a recipe adds to a plugin, to do one thing on both hosts."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from dshrig.fix.reading import top_function
from dshrig.fix.script import Edit, Script
from dshrig.javascript.syntax import FUNCTIONS, above, arguments, field, field_text, parts

_TYPES = re.compile(r"«(.*?)»", re.DOTALL)


@dataclass(frozen=True)
class Helper:
    # With two spaces and single quotes. What only TypeScript gets is between « and ».
    code: str

    @property
    def name(self) -> str:
        return str(re.findall(r"^»?function (\w+)", self.code, re.MULTILINE)[0])

    def is_in(self, script: Script) -> bool:
        return self.code.strip().splitlines()[0].encode() in script.code

    def holds(self, script: Script, node: Node) -> bool:
        return self.is_in(script) and top_function(script, self.name) in script.ancestors(node)

    def fits(self, script: Script) -> bool:
        """False where the plugin has its own use for the name."""
        return self.is_in(script) or not any(one.type == "identifier" for one in script.words(self.name))

    def added(self, script: Script, user: Node) -> Iterator[Edit]:
        """It goes last, so that no line moves under a source map. A page's script keeps it in its factory."""
        if self.is_in(script):
            return
        bodies = [field(one, "body") for one in above(user) if one.type in FUNCTIONS]
        is_wrapped = b"__ModuleLoader__" in script.code and not is_module(script)
        blocks = [one for one in bodies if is_wrapped and one and one.type == "statement_block"]
        last = parts(blocks[-1] if blocks else script.root)[-1]
        code = styled(script, self.code.strip(), script.indent_of(last))
        if last.type == "return_statement":
            yield script.before(last, f"{code.lstrip()}\n\n{script.indent_of(last)}")
        else:
            remark = last.next_sibling
            is_trailing = remark and remark.type == "comment" and remark.start_point[0] == last.end_point[0]
            yield script.after(remark if remark and is_trailing else last, f"\n\n{code}")

    def called(self, script: Script, call: Node, first: str) -> Iterator[Edit]:
        """In place of a call's function, with one more argument in front."""
        if given := arguments(call):
            opening = given[0].parent or given[0]
            gap = "" if given[0].start_point[0] > opening.start_point[0] else " "
            types = field_text(call, "type_arguments") * (f"{self.name}«<" in self.code)
            yield script.edit(call.start_byte, opening.start_byte + 1, f"{self.name}{types}({first},{gap}")
            yield from self.added(script, call)


def is_module(script: Script) -> bool:
    return any(one.type in ("import_statement", "export_statement") for one in parts(script.root))


def styled(script: Script, code: str, indent: str = "") -> str:
    """In the file's language, quotes and indentation. A `;` stays only where the file has them."""
    code = _TYPES.sub(r"\1" if script.is_typescript else "", code)
    code = re.sub(r"\(\n((?:  \w+,\n)+)\)", lambda found: f"({' '.join(found[1].split())[:-1]})", code)
    code = re.sub(r"'([^'\n]*)'", lambda found: script.quoted(found[1]), code)
    if len(re.findall(rb";\r?$", script.code, re.MULTILINE)) * 20 <= script.code.count(b"\n"):
        code = re.sub(r";$", "", code, flags=re.MULTILINE)
    first = re.search(rb"\{\r?\n(\t| {4}(?! ))?", script.code)
    step = first[1].decode() if first and first[1] else "  "
    code = re.sub(r"^(  )+", lambda found: step * (len(found[0]) // 2), code, flags=re.MULTILINE)
    return textwrap.indent(code, indent)


def without(script: Script, item: Node) -> Edit:
    """Takes an item out of its list, with a comma."""
    comma, before = item.next_sibling, item.prev_sibling
    if comma and comma.type == "," and (following := comma.next_named_sibling):
        return script.edit(item.start_byte, following.start_byte, "")
    if before and before.type == ",":
        return script.edit(before.start_byte, item.end_byte, "")
    return script.edit(item.start_byte, (comma if comma and comma.type == "," else item).end_byte, "")
