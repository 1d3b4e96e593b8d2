"""A change's two plugins: cases/ID/old and cases/ID/new, described by cases/ID/case.toml.

A side holds only the files that matter. Its `package.json` adds to the default one. In every file,
`plugin-name` and `plugin_name` stand for a name that no other case or side has.
"""

import json
import shutil
from pathlib import Path
from typing import Literal

import msgspec

from benchmarks.accuracy.corpus import FOLDER

Side = Literal["old", "new"]
SIDES: tuple[Side, ...] = ("old", "new")
DEFAULT_FILES = {
    "index.js": "export function apply() {}\n",
    "cordis.patch.yml": "- insert:\n    - id: plugin-name\n      name: plugin-name\n",
    "package.json": "{}",
}


class Case(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    proof: str
    # No twin can work on both hosts, so `fixed` is right too.
    target_only: bool = False
    # It changes the host for every plugin, so a neighbour's verdict would not be its own.
    alone: bool = False


def read_case(id: str) -> Case:
    return msgspec.toml.decode((FOLDER / "cases" / id / "case.toml").read_bytes(), type=Case)


def build(id: str, side: Side, parent: Path) -> Path:
    """Gives a whole plugin, in a folder that has the package's name."""
    name = f"{id}-{side}"
    plugin = Path(shutil.copytree(FOLDER / "cases" / id / side, parent / name))
    for file, text in DEFAULT_FILES.items():
        if not (plugin / file).exists():
            (plugin / file).write_text(text, "utf-8")
    manifest = plugin / "package.json"
    manifest.write_text(json.dumps(_manifest(plugin) | json.loads(manifest.read_bytes())), "utf-8")
    for path in filter(Path.is_file, plugin.rglob("*")):
        text = path.read_text("utf-8").replace("plugin-name", name)
        path.write_text(text.replace("plugin_name", name.replace("-", "_")), "utf-8")
    return plugin


def _manifest(plugin: Path) -> dict[str, object]:
    exports = {".": "./index.js", "./package.json": "./package.json"}
    dsh = {"bundle": {"patch": "./cordis.patch.yml"}}
    if (plugin / "client.js").exists():
        exports["./client"] = "./client.js"
        dsh["client"] = {"platform": "web"}
    package = {"name": "plugin-name", "version": "1.0.0", "type": "module", "main": "index.js"}
    return {**package, "exports": exports, "dsh": dsh}
