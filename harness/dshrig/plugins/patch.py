"""Read a Cordis patch file as a tree of YAML nodes, which keeps its lines and never evaluates `!!js`."""

from collections.abc import Iterator
from dataclasses import dataclass

import yaml
from yaml.composer import Composer
from yaml.cyaml import CParser  # type: ignore[attr-defined]
from yaml.resolver import Resolver

_MAX_CONFIG_DEPTH = 4
# Aliases let a small file describe an endless tree.
MAX_ROWS = 10_000


class PatchError(Exception):
    def __init__(self, problem: str, line: int | None = None) -> None:
        super().__init__(problem)
        self.line = line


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


class _Reader(Composer, CParser, Resolver):
    """Accepts what DSH does and PyYAML's own parser does not: tabs between tokens, and a reused anchor."""

    def __init__(self, text: str) -> None:
        CParser.__init__(self, text)
        Composer.__init__(self)
        Resolver.__init__(self)

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        event = self.peek_event()
        if isinstance(event, yaml.ScalarEvent | yaml.CollectionStartEvent) and event.anchor:
            self.anchors.pop(event.anchor, None)
        return super().compose_node(parent, index)


def parse_patch(content: bytes) -> list[yaml.MappingNode]:
    """The entries of a patch file."""
    try:
        document = _Reader(content.decode("utf-8-sig", errors="replace")).get_single_node()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise PatchError(f"is not valid YAML: {error.problem}", line) from error
    except (yaml.YAMLError, RecursionError) as error:
        raise PatchError("is not UTF-8 text, or is nested too deeply") from error
    if document is None:
        return []
    if not isinstance(document, yaml.SequenceNode):
        raise PatchError("must be a list of patch entries", _line(document))
    return _mappings(document)


def patch_rows(entries: list[yaml.MappingNode], file: str) -> list[PatchRow]:
    rows = []
    queue = [(entry, False) for entry in entries]
    for node, inserted in queue:
        if len(queue) > MAX_ROWS:
            raise PatchError(f"has more than the limit of {MAX_ROWS} rows")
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
                    only_disables="disabled" in keys and keys.keys() <= {"id", "name", "disabled"},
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


def _sequence(items: list[yaml.MappingNode]) -> yaml.SequenceNode:
    return yaml.SequenceNode("tag:yaml.org,2002:seq", items, flow_style=False)


def _mappings(node: yaml.Node | None) -> list[yaml.MappingNode]:
    items = node.value if isinstance(node, yaml.SequenceNode) else []
    return [item for item in items if isinstance(item, yaml.MappingNode)]


def _text(node: yaml.Node | None) -> str | None:
    return str(node.value) if isinstance(node, yaml.ScalarNode) else None


def _line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1


def _config_lines(config: yaml.Node | None) -> Iterator[tuple[str, int]]:
    queue = [("", config)]
    for prefix, node in queue:
        if (
            isinstance(node, yaml.MappingNode)
            and prefix.count(".") < _MAX_CONFIG_DEPTH
            and len(queue) < MAX_ROWS
        ):
            for key, value in node.value:
                if isinstance(key, yaml.ScalarNode):
                    yield prefix + key.value, _line(key)
                    queue.append((f"{prefix}{key.value}.", value))
