"""Where a host's own code defines a thing, and where it uses it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Literal

from tree_sitter import Node

from dshrig.fix.script import Script
from dshrig.hosts.host import Host
from dshrig.inputs.manifest import read_manifest
from dshrig.javascript.packages import split_specifier
from dshrig.javascript.resolve import package_file
from dshrig.javascript.syntax import (
    CLASSES,
    FUNCTION_DECLARATIONS,
    arguments,
    field_text,
    parts,
    text,
)

Kind = Literal["export", "member", "service", "event", "slot", "config-key"]
_PROVIDED = re.compile(rb'(?:super\(\w+, |\.provide\()"([\w.]+)"')


@dataclass(frozen=True)
class Thing:
    kind: Kind
    name: str
    # The module of an export or a config key, and the service or class of a member.
    owner: str = ""
    in_browser: bool = False


class HostCode:
    def __init__(self, host: Host) -> None:
        self.host = host
        self.having, self.definition = cache(self._having), cache(self._definition)
        self.methods, self._module = cache(self._methods), cache(self._read_module)

    @cached_property
    def scripts(self) -> list[Script]:
        """`lib/types` has the same code again, before it was bundled."""
        own = self.host.own_packages.values()
        paths = (path for one in own for path in one.files("lib/*.js", "dist/assets/index*.js"))
        return [Script(path.as_posix(), path.read_bytes()) for path in paths]

    def _having(self, words: str, in_browser: bool) -> list[Script]:
        half = (
            one
            for one in self.scripts
            if (one.file.endswith("/client.js") or "/dist/assets/" in one.file) == in_browser
        )
        return [one for one in half if words.encode() in one.code]

    def _definition(self, thing: Thing) -> Node | None:
        """None unless there is exactly one. That of an event sends it, and that of a slot renders it."""
        found = {text(node): node for node in self._definitions(thing)}
        return next(iter(found.values())) if len(found) == 1 else None

    def _methods(self, owner: str, in_browser: bool) -> list[Node]:
        bodies = (one.child_by_field_name("body") for one in self._classes(owner, in_browser))
        return [one for body in bodies for one in parts(body) if one.type == "method_definition"]

    def _definitions(self, thing: Thing) -> Iterator[Node]:
        name = thing.name
        match thing.kind:
            case "export":
                yield from self._exported(thing)
            case "member":
                methods = self.methods(thing.owner, thing.in_browser)
                yield from (one for one in methods if field_text(one, "name") == name)
            case "service":
                yield from self._classes(name, thing.in_browser)
            case "config-key":
                script = self._module(thing.owner)
                pairs = (token.parent for token in script.words(name)) if script else ()
                yield from (one for one in pairs if one and re.match(r"[\w$]+: [\w$]+\.\w+\(", text(one)))
            case "event" | "slot":
                for script in self.having(f'"{name}"', thing.in_browser):
                    yield from _raisers(script, thing)

    def _read_module(self, specifier: str) -> Script | None:
        name, subpath = split_specifier(specifier)
        if not (package := self.host.packages.get(name)):
            return None
        path = package_file(package.directory, read_manifest(package.directory), subpath)
        if not path or path.suffix != ".js" or not path.is_file():
            return None
        known = (one for one in self.scripts if one.file == path.as_posix())
        return next(known, None) or Script(path.as_posix(), path.read_bytes())

    def _exported(self, thing: Thing) -> Iterator[Node]:
        if script := self._module(thing.owner):
            yield from _declared(script, thing.name)
            return
        # The page itself holds some modules, minified.
        for script in self.having(f'"{thing.owner}":', True) if thing.in_browser else ():
            for token in script.words(thing.name):
                if token.parent and token.parent.type == "pair":
                    short = field_text(token.parent, "value")
                    yield from (_delegate(script, one) for one in _on_top(script).get(short, ()))

    @cached_property
    def _providers(self) -> dict[tuple[str, bool], list[tuple[Script, int]]]:
        found: dict[tuple[str, bool], list[tuple[Script, int]]] = {}
        for in_browser in (False, True):
            for script in self.having("", in_browser):
                for one in _PROVIDED.finditer(script.code):
                    found.setdefault((one[1].decode(), in_browser), []).append((script, one.end()))
        return found

    def _classes(self, owner: str, in_browser: bool) -> Iterator[Node]:
        for script, end in self._providers.get((owner, in_browser), ()):
            if given := re.match(rb", (?!this\b)(\w+)", script.code[end : end + 80]):
                made = re.search(rb"\b%s = new (\w+)" % given[1], script.code)
                yield from _declared(script, made[1].decode()) if made else ()
            elif (token := script.root.descendant_for_byte_range(end - 1, end)) is not None:
                yield from [one for one in script.ancestors(token) if one.type in CLASSES][:1]
        for script in self.having(owner, in_browser) if owner[:1].isupper() else ():
            yield from (one for one in _declared(script, owner) if one.type in CLASSES)


def _declared(script: Script, name: str) -> Iterator[Node]:
    for token in script.words(name):
        holder = token.parent
        if not holder or holder.child_by_field_name("name") != token:
            continue
        if holder.type in (*FUNCTION_DECLARATIONS, "class_declaration"):
            yield holder
        elif holder.type == "variable_declarator" and (value := holder.child_by_field_name("value")):
            yield value


@lru_cache(maxsize=4)
def _on_top(script: Script) -> dict[str, list[Node]]:
    """A minified name is declared in many functions too."""
    found: dict[str, list[Node]] = {}
    for statement in parts(script.root):
        for one in parts(statement) if statement.type == "lexical_declaration" else [statement]:
            found.setdefault(field_text(one, "name"), []).append(one.child_by_field_name("value") or one)
    return found


def _delegate(script: Script, function: Node) -> Node:
    """`props => jsx(Other, { ...props, more })` takes what `Other` takes."""
    passed = re.fullmatch(r"([\w$]+)=>[\w$.]+\(([\w$]+),\{\.\.\.\1\b[^{}]*\}\)", text(function))
    return _on_top(script).get(passed[2], [function])[0] if passed else function


def _raisers(script: Script, thing: Thing) -> Iterator[Node]:
    for token in script.words(thing.name):
        above = script.ancestors(token)
        if len(above) < 3 or above[0].type != "string":
            continue
        called = field_text(above[2], "function").rpartition(".")[2]
        if thing.kind == "slot":
            if called.startswith("render") and arguments(above[2])[0] == above[0]:
                yield above[2]
        elif above[1].type == "arguments" and called.lstrip("$") not in ("on", "once"):
            yield above[2]
        # The arguments of a dispatch may be put together first.
        elif above[1].type == "array" and parts(above[1])[-1].type != "string":
            yield above[1]
