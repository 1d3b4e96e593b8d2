"""Write what catalogues consume: the market index with proven ranges, and a badge for each plugin."""

import copy
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from dshrig.base.errors import InputError
from dshrig.javascript.packages import PACKAGE_NAME
from dshrig.matrix.ranges import with_results
from dshrig.reports.files import write_atomically
from dshrig.reports.matrix import Cell, Matrix, Support

# A valid range that no version meets.
NO_HOST = "<0.0.0-0"
_BADGE_START = b'{"schemaVersion": 1, "label": "DSH"'


def write_index(matrix: Matrix, market: dict[str, Any], path: Path) -> None:
    """Only the range of a version that was judged changes."""
    ranges = {(plugin.name, plugin.version): proven for plugin, _, proven in _proven(matrix) if proven}
    market = copy.deepcopy(market)
    for plugin in _objects(market["plugins"]):
        for version in _objects(plugin.get("versions")):
            if proven := ranges.get((str(plugin.get("name")), str(version.get("version")))):
                others = version["engines"] if isinstance(version.get("engines"), dict) else {}
                version["engines"] = others | {"dsh": proven}
    write_atomically(path, f"{json.dumps(market, ensure_ascii=False, indent=2)}\n".encode())


def write_badges(matrix: Matrix, folder: Path) -> None:
    """In the form of shields.io's endpoint. An entry that never showed a package's name gets none."""
    for plugin, cells, proven in _proven(matrix):
        if not PACKAGE_NAME.fullmatch(plugin.name):
            continue
        newest = cells[-1]
        message, colour = f"not judged on {newest.host}", "lightgrey"
        if newest.verdict == "pass":
            message, colour = proven or newest.host, "brightgreen"
        elif newest.fails:
            passing = [cell.host for cell in cells if cell.verdict == "pass"]
            message = f"{newest.verdict} on {newest.host}{f', works on {passing[-1]}' if passing else ''}"
            colour = "orange" if passing else "red"
        path = folder / f"{plugin.name}.json"
        # A stranger chooses the name, and may call a plugin `package` or `index`.
        if path.exists() and not path.read_bytes().startswith(_BADGE_START):
            raise InputError(f"{path} is no badge, and is in the way of one. Give --badges its own folder.")
        badge = {"schemaVersion": 1, "label": "DSH", "message": message, "color": colour}
        write_atomically(path, f"{json.dumps(badge)}\n".encode())


def _proven(matrix: Matrix) -> Iterator[tuple[Support, list[Cell], str | None]]:
    """For the package as it is published, so a host that refuses it is left out."""
    rows = matrix.rows()
    for plugin in matrix.plugins:
        if cells := [replace(cell, works_if_admitted=False) for cell in rows[plugin.name]]:
            fails_everywhere = sum(cell.fails for cell in cells) == len(matrix.hosts)
            yield (
                plugin,
                cells,
                NO_HOST if fails_everywhere else with_results(plugin, matrix.hosts, cells).engines,
            )


def _objects(items: object) -> list[dict[str, Any]]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
