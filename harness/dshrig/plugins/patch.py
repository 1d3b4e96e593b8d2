"""Read a Cordis patch file as a tree of YAML nodes, which keeps its lines and never evaluates `!!js`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml
from yaml.composer import Composer
from yaml.cyaml import CParser  # type: ignore[attr-defined]
from yaml.resolver import Resolver

from dshrig.inputs.user_files import MAX_DEPTH, MAX_FILE_BYTES, host_text

PATCH_FILE = "cordis.patch.yml"
MAX_ROWS = 10_000
MAX_VALUES = 100_000
# Each key under a dotted path repeats it, so those under a longer one are not given lines.
MAX_LOCATED_PATH = 200
_MAX_CONFIG_DEPTH = 4
_VARIABLE = re.compile(r"""process\.env(?:\??\.|\[["'])(\w+)""")
_TOO_DEEP = f"is nested too deeply: the limit is {MAX_DEPTH} levels"


class PatchError(Exception):
    def __init__(self, problem: str, line: int | None = None) -> None:
        super().__init__(problem)
        self.line = line


class PatchPastLimit(PatchError):
    """DSH may well load it, so it proves no fault."""


@dataclass(frozen=True)
class PatchRow:
    """A row that a patch inserts, or an existing one that it changes."""

    id: str | None
    module: str | None
    inserted: bool
    file: str
    line: int
    # The dotted paths that it sets under `config`, each with its line.
    config_lines: dict[str, int]
    only_disables: bool
    # The environment variables that its `!!js` expressions read.
    variables: frozenset[str] = frozenset()


@dataclass
class _Extent:
    """What a node comes to with its aliases written out, as whoever walks it will find it."""

    values: int = 1
    characters: int = 0
    levels: int = 0


class _Reader(Composer, CParser, Resolver):
    """Accepts what DSH does and PyYAML's own parser does not: tabs between tokens, and a reused anchor."""

    def __init__(self, text: str) -> None:
        CParser.__init__(self, text)
        Composer.__init__(self)
        Resolver.__init__(self)
        self._open: list[_Extent] = []
        self._anchored: dict[yaml.Node, _Extent] = {}

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        event: Any = self.peek_event()
        line = event.start_mark.line + 1
        if isinstance(event, yaml.AliasEvent):
            # PyYAML would quote it, and it may be a password that begins with `*`.
            if event.anchor not in self.anchors:
                raise PatchError("is not valid YAML: found an undefined alias", line)
            node = super().compose_node(parent, index)
            if node not in self._anchored:
                raise PatchPastLimit("has an alias inside the value that it names", line)
            self._count(self._anchored[node], line)
            return node
        self.anchors.pop(event.anchor, None)
        extent = (
            _Extent(characters=len(event.value)) if isinstance(event, yaml.ScalarEvent) else _Extent(levels=1)
        )
        self._check_depth(extent, line)
        self._open.append(extent)
        node = super().compose_node(parent, index)
        self._open.pop()
        if event.anchor:
            self._anchored[node] = extent
        self._count(extent, line)
        return node

    def _check_depth(self, extent: _Extent, line: int) -> None:
        if len(self._open) + extent.levels > MAX_DEPTH:
            raise PatchPastLimit(_TOO_DEEP, line)

    def _count(self, extent: _Extent, line: int) -> None:
        self._check_depth(extent, line)
        for outer in self._open[-1:]:
            outer.values += extent.values
            outer.characters += extent.characters
            outer.levels = max(outer.levels, extent.levels + 1)
            if outer.values > MAX_VALUES or outer.characters > MAX_FILE_BYTES:
                limits = f"{MAX_VALUES} values or {MAX_FILE_BYTES // 2**20} MB"
                raise PatchPastLimit(
                    f"has more than the limit of {limits}, counting each use of an alias", line
                )


def parse_patch(content: bytes) -> list[yaml.MappingNode]:
    """The entries of a patch file."""
    document = parse_yaml(content)
    if document is not None and not isinstance(document, yaml.SequenceNode):
        raise PatchError("must be a list of patch entries", _line(document))
    return _mappings(document)


def parse_yaml(content: bytes) -> yaml.Node | None:
    if (text := host_text(content)) is None:
        raise PatchError("is saved as UTF-16, and DSH reads only UTF-8", 1)
    try:
        return _Reader(text).get_single_node()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        # libyaml scans ahead of the reader, and so may meet its own, higher limit first.
        if "nesting depth" in str(error.problem):
            raise PatchPastLimit(_TOO_DEEP, line) from error
        raise PatchError(f"is not valid YAML: {error.problem}", line) from error
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise PatchError(f"is not valid YAML: {error.reason}", line) from error


def patch_rows(entries: list[yaml.MappingNode], file: str, *, are_rows: bool = False) -> list[PatchRow]:
    rows = []
    queue = [(entry, are_rows) for entry in entries]
    for node, inserted in queue:
        if len(queue) > MAX_ROWS:
            raise PatchPastLimit(f"has more than the limit of {MAX_ROWS} rows")
        keys = fields(node)
        children = keys.get("config") if inserted and "group" in keys else keys.get("insert")
        queue += [(child, True) for child in _mappings(children)]
        if inserted or "id" in keys:
            rows.append(
                PatchRow(
                    id=_text(keys.get("id")),
                    module=_text(keys.get("name")),
                    inserted=inserted,
                    file=file,
                    line=_line(node),
                    config_lines=dict(_config_lines(keys.get("config"))),
                    only_disables="disabled" in keys
                    and keys.keys() <= {"id", "name", "disabled"}
                    and str(keys["disabled"].value).lower() != "false",
                    variables=frozenset(_variables(keys.get("config"))),
                )
            )
    return rows


def split_inserts(entry: yaml.MappingNode) -> list[yaml.MappingNode]:
    """The same entry as one for each row that it inserts, so that the rows can be tried apart."""
    others = [(key, value) for key, value in entry.value if key.value != "insert"]
    parts = [
        yaml.MappingNode(entry.tag, [*others, (key, _sequence([row]))], entry.start_mark)
        for key, rows in entry.value
        if key.value == "insert"
        for row in _mappings(rows)
    ]
    return parts or [entry]


def write_patch(entries: list[yaml.MappingNode]) -> str:
    """A block list, so that several can be joined into one file."""
    text = str(yaml.serialize(_sequence(entries), allow_unicode=True)) if entries else ""
    # A text that keeps its last blank lines is followed by an end-of-document mark.
    return text.removesuffix("...\n") if text.endswith("\n...\n") else text


def fields(node: yaml.Node | None) -> dict[str, yaml.Node]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    return {key.value: value for key, value in pairs if isinstance(key, yaml.ScalarNode)}


def listed_in(node: yaml.Node | None) -> list[yaml.Node]:
    return node.value if isinstance(node, yaml.SequenceNode) else []


def _sequence(items: list[yaml.MappingNode]) -> yaml.SequenceNode:
    return yaml.SequenceNode("tag:yaml.org,2002:seq", items, flow_style=False)


def _mappings(node: yaml.Node | None) -> list[yaml.MappingNode]:
    return [item for item in listed_in(node) if isinstance(item, yaml.MappingNode)]


def _text(node: yaml.Node | None) -> str | None:
    return str(node.value) if isinstance(node, yaml.ScalarNode) else None


def _line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1


def _variables(config: yaml.Node | None) -> Iterator[str]:
    queue = [config]
    for node in queue:
        if isinstance(node, yaml.ScalarNode) and node.tag.endswith("js"):
            yield from _VARIABLE.findall(node.value)
        queue += node.value if isinstance(node, yaml.SequenceNode) else fields(node).values()


def _config_lines(config: yaml.Node | None) -> Iterator[tuple[str, int]]:
    queue = [("", config)]
    for prefix, node in queue:
        if (
            isinstance(node, yaml.MappingNode)
            and prefix.count(".") < _MAX_CONFIG_DEPTH
            and len(prefix) < MAX_LOCATED_PATH
        ):
            for key, value in node.value:
                if isinstance(key, yaml.ScalarNode):
                    yield prefix + key.value, _line(key)
                    queue.append((f"{prefix}{key.value}.", value))
