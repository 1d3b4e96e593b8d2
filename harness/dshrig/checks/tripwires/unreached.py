"""Reads of a removed member that no trial ran, found by following the owner through one file."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from tree_sitter import Node

from dshrig.checks.tripwires.fallback import Outcome, outcome
from dshrig.checks.tripwires.result import Removed
from dshrig.checks.tripwires.source import Source, ancestors, field
from dshrig.javascript.flow import Flow
from dshrig.javascript.flow.held import CONTEXT, Held
from dshrig.javascript.graph import ModuleGraph
from dshrig.javascript.program import Program
from dshrig.javascript.resolve import package_file
from dshrig.javascript.source import At
from dshrig.javascript.syntax import arguments
from dshrig.javascript.values.kinds import Foreign, Instance, Items, Text, Value
from dshrig.plugins.plugin import Plugin

# Hosts ship no types, so what comes into a file from outside is known only by what it is called.
_CONTEXT_NAMES = ("ctx", "context")
_DERIVES_CONTEXT = ("extend", "isolate", "intercept")
# A service, and an object that it holds.
_MAX_DEPTH = 2
_CHOICES = ("if_statement", "ternary_expression", "binary_expression")


def host_side_files(plugin: Plugin) -> dict[str, Path]:
    """Its own modules that its entry imports, which leaves out its tests and its browser half."""
    copy = plugin.packages.get(plugin.folder.rstrip("/"))
    entry = copy and plugin.manifest and package_file(copy.source, plugin.manifest)
    if not copy or not entry or not entry.is_file():
        return dict(plugin.files)
    imported = (target for _, _, target in ModuleGraph(copy.source, {}).walk(entry))
    files = {
        entry,
        *(file for file in imported if isinstance(file, Path) and file.is_relative_to(copy.source)),
    }
    return {file.relative_to(copy.source).as_posix(): file for file in sorted(files)}


def may_mention(code: bytes, removed: Removed) -> bool:
    return removed.key.encode() in code and removed.owner[1:].encode() in code


def unguarded_reads(source: Source, removed: Removed) -> Iterator[Node]:
    """Nothing where the file shows anywhere that it knows the member may be gone."""
    if next(source.reads(removed.key), None) is None:
        return
    *inner, key = removed.member.split(".")
    if removed.module:
        members = _uses(source, removed.owner, removed.static).members[_root(removed.owner), *inner]
    else:
        members = _uses(source).members[removed.owner, *inner]
    reads = sorted(members[key], key=lambda read: read.start_byte)
    is_asked_for = any(read.type == "binary_expression" for read in reads)
    if not is_asked_for and all(outcome(read, removed.successors) is Outcome.LOSES for read in reads):
        looks = [look for found in members.values() for look in found]
        yield from (read for read in reads if not _is_behind(looks, read))


class _Uses(Flow):
    """By the path to something of the host's, where each of its members is read or asked for with `in`."""

    def __init__(self, source: Source) -> None:
        super().__init__(Program.alone(source))
        self.members: dict[tuple[str, ...], dict[str, set[Node]]] = defaultdict(lambda: defaultdict(set))

    def mount(self, plugins: list[Value], at: At) -> None:
        self.calls.give([*plugins, *self.values.members(plugins, "apply")], 0, CONTEXT, at)

    def assume(self, word: At, held: Held) -> None:
        """That a variable or member of this name holds it, unless the file shows what else it is."""
        is_member = word.node.type == "property_identifier"
        use = word.to(word.node.parent or word.node) if is_member else word
        if use.node.type not in ("identifier", "member_expression", "shorthand_property_identifier"):
            return
        if not any(map(_is_own, self.values.of(use))):
            self.follow(use, held)

    def read(self, path: tuple[str, ...], key: str, at: At) -> list[Held]:
        self.members[path][key].add(at.node)
        if (path, key) == ((), "root"):
            return [CONTEXT]
        return [Held((*path, key))] if len(path) < _MAX_DEPTH else []

    def called(self, path: tuple[str, ...], call: At) -> list[Held]:
        given = [call.to(argument) for argument in arguments(call.node)]
        match path, given:
            case ("get",), [name, *_]:
                return [Held((one.value,)) for one in self.values.of(name) if isinstance(one, Text)]
            case (("inject",), [_, plugin, *_]) | (("plugin",), [plugin, *_]):
                self.mount(self.values.of(plugin), call)
            case (method,), _ if method in _DERIVES_CONTEXT:
                return [CONTEXT]
        return []

    def provided(self, names: list[Value], at: At) -> None:
        pass

    def lost(self, what: str, held: Held, at: At, how: str, *, is_gone: bool = False) -> None:
        pass


@lru_cache(maxsize=8)
def _uses(source: Source, owner: str | None = None, static: bool = False) -> _Uses:
    """Of a class or its instances, or else of the context and so of every service."""
    uses = _Uses(source)
    if owner:
        names, held = [owner if static else owner[0].lower() + owner[1:]], Held((_root(owner),))
        for link in uses.program.links[source]:
            if static and link.imported == owner and not link.exported:
                uses.bind(link.at, held)
    else:
        names, held = list(_CONTEXT_NAMES), CONTEXT
        uses.mount([source], At(source, source.root))
        uses.mount(uses.values.members([source], "default"), At(source, source.root))
    with suppress(RecursionError):
        for word in (word for name in names for word in source.words(name)):
            uses.assume(At(source, word), held)
    uses.run()
    return uses


def _root(owner: str) -> str:
    """No service can have this name."""
    return f"<{owner}>"


def _is_own(value: Value) -> bool:
    match value:
        case Instance(Foreign(module)):
            return not module
        case At() | Items() | Text() | Instance(At()):
            return True
    return False


def _is_behind(looks: list[Node], read: Node) -> bool:
    """Whether it is only reached after a look at another member of the same object."""
    for above, child in ancestors(read):
        test = field(above, "condition") or field(above, "left")
        is_choice = above.type in _CHOICES and test != child
        if is_choice and test and any(test.start_byte <= look.start_byte < test.end_byte for look in looks):
            return True
    return False
