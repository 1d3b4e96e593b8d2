"""Reads of a removed member that no trial ran. Only names are known, so the owner must be spelled out."""

import re
from collections.abc import Iterator
from pathlib import Path

from tree_sitter import Node

from dshrig.checks.tripwires.fallback import Outcome, outcome
from dshrig.checks.tripwires.result import Removed
from dshrig.checks.tripwires.source import Source, ancestors, field
from dshrig.javascript.graph import ModuleGraph
from dshrig.javascript.resolve import package_file
from dshrig.javascript.syntax import text
from dshrig.plugins.plugin import Plugin

_CONTEXT = r"(?:.*\.)?(?:\w*[cC]tx|context|scope)"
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
    reads = [read for read in source.reads(removed.key) if _names_owner(field(read, "object"), removed)]
    knows = re.search(rf"""['"]{re.escape(removed.key)}['"]\s+in\b""".encode(), source.code)
    if not knows and all(outcome(read, removed.successors) is Outcome.LOSES for read in reads):
        yield from (read for read in reads if not _is_behind_a_test(read))


def _names_owner(holder: Node | None, removed: Removed) -> bool:
    spelled, owner = text(holder).replace("?.", "."), re.escape(removed.owner)
    if removed.module:
        variable = owner if removed.static else owner[0].lower() + owner[1:]
        return bool(re.fullmatch(rf"(?:.*\.)?{variable}", spelled))
    inner = re.escape(f".{removed.member}".rpartition(".")[0])
    return bool(re.fullmatch(rf"""{_CONTEXT}\.(?:{owner}|get\(['"]{owner}['"]\)){inner}""", spelled))


def _is_behind_a_test(read: Node) -> bool:
    """Whether it is only reached after a look at another member of the same object."""
    holder = text(field(read, "object")).replace("?.", ".")
    for above, child in ancestors(read):
        test = field(above, "condition") or field(above, "left")
        spelled = text(test).replace("?.", ".") if above.type in _CHOICES and test != child else ""
        if f"{holder}." in spelled or f" in {holder}" in spelled:
            return True
    return False
