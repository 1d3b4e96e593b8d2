"""Read a package.json, however its editor saved it."""

import codecs
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dshrig.errors import InputError

MAX_FILE_BYTES = 4 * 2**20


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


def read_bytes(path: Path) -> bytes:
    """The content of a file that a user wrote."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES // 2**20} MB. Shorten it.")
    return content


def parse_manifest(content: bytes, where: object) -> Manifest:
    # Node decodes in the same way, so a stray byte in a description stops neither of us.
    text = content.decode("utf-8-sig", errors="replace")
    try:
        fields = json.loads(text)
    except json.JSONDecodeError as error:
        problem = error.msg.removesuffix(" at")
        raise InputError(
            f"{where} is not valid JSON: {problem} at line {error.lineno}, column {error.colno}. "
            "Repair the file and save it as UTF-8."
        ) from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"{where} has a value too deep or too long to read. Simplify it.") from error
    if not isinstance(fields, dict):
        raise InputError(f"{where} must hold a JSON object. Repair the file.")
    return Manifest(fields, text, has_bom=content.startswith(codecs.BOM_UTF8))


def read_manifest(package: Path) -> Manifest:
    path = package / "package.json"
    return parse_manifest(read_bytes(path), path)
