"""Write a bundle's folder. It holds no path of this machine."""

import json
from importlib.metadata import version
from pathlib import Path

from dshrig.base.errors import InputError
from dshrig.bundle.plugins import BUNDLES
from dshrig.inputs.manifest import read_manifest

_LAUNCHER = Path(__file__).with_name("launcher.mjs")
_ENTRY = """\
import {{ launch }} from './launcher.mjs'

export const name = '{package}'
export const apply = (ctx, config) => launch(ctx, '{name}', config)
"""
_PATCH = """\
# Settings go in your profile's cordis.patch.yml, as `- {{id: {package}, config: {{KEY: VALUE}}}}`.
- insert:
    - id: {package}
      name: {package}
"""


def write_bundle(name: str, folder: Path) -> None:
    """An earlier bundle of that name is replaced, and nothing else is."""
    if name not in BUNDLES:
        raise InputError(f"There is no bundle {name!r}. Name one of: {', '.join(BUNDLES)}.")
    package = f"dshrig-{name}"
    manifest = {
        "name": package,
        "version": version("dshrig"),
        "description": BUNDLES[name],
        "license": "MIT",
        "type": "module",
        "main": "index.mjs",
        "dsh": {"bundle": {"patch": "./cordis.patch.yml"}},
    }
    files = {
        "package.json": json.dumps(manifest, indent=2) + "\n",
        "cordis.patch.yml": _PATCH.format(package=package),
        "index.mjs": _ENTRY.format(package=package, name=name),
        _LAUNCHER.name: _LAUNCHER.read_text("utf-8"),
    }
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()) and _package_in(folder) != package:
            raise InputError(f"{folder} holds other files. Name a new or empty folder.")
        for file, text in files.items():
            (folder / file).write_text(text, "utf-8", newline="\n")
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}. Name another folder.") from None


def _package_in(folder: Path) -> str | None:
    try:
        return read_manifest(folder).name
    except InputError:
        return None
