"""Read a package.json, however its editor saved it."""

import codecs
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dshrig.base.errors import InputError
from dshrig.inputs.user_files import host_text, parse_json, read_bytes


@dataclass(frozen=True)
class Manifest:
    fields: dict[str, Any]
    text: str
    has_bom: bool

    def get(self, *path: str) -> Any:
        """The value under nested keys, or None where any of them is absent."""
        value: Any = self.fields
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def string(self, key: str) -> str:
        """Empty where the value is absent or of another type."""
        value = self.get(key)
        return value if isinstance(value, str) else ""

    def names(self, *sections: str) -> list[str]:
        """The packages listed in the given dependency sections."""
        tables = [self.get(section) for section in sections]
        return list(dict.fromkeys(name for table in tables if isinstance(table, dict) for name in table))

    @property
    def name(self) -> str:
        return self.string("name")

    @property
    def version(self) -> str:
        return self.string("version")


def parse_manifest(content: bytes, where: object) -> Manifest:
    if (text := host_text(content)) is None:
        raise InputError(f"{where} is saved as UTF-16, which npm and DSH cannot read. Save it as UTF-8.")
    fields = parse_json(text, where)
    if not isinstance(fields, dict):
        raise InputError(f"{where} must hold a JSON object. Repair the file.")
    return Manifest(fields, text, has_bom=content.startswith(codecs.BOM_UTF8))


def read_manifest(package: Path) -> Manifest:
    path = package / "package.json"
    return parse_manifest(read_bytes(path), path)
