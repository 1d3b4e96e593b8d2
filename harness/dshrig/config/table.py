"""A TOML table whose keys and types are checked, with errors that name the line."""

import difflib
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date, time
from pathlib import Path
from typing import Any

import msgspec

from dshrig.base.errors import InputError
from dshrig.config.lines import KeyPath
from dshrig.inputs.user_files import MAX_DEPTH

Tables = list[dict[str, Any]]
NamedTables = Mapping[str, Any]
_WANTED: dict[object, str] = {
    str: "text in quotes",
    int: "a whole number",
    bool: "true or false",
    list[str]: 'a list of texts, such as ["a", "b"]',
    dict[str, str]: 'a table of texts, such as { name = "text" }',
    dict[str, Any]: "a table, such as { name = 1 }",
    NamedTables: "a set of tables: write [KEY.NAME] above each",
    Tables: "a list of tables: write [[KEY]] above each, or [{ ... }, { ... }]",
}


def nearest(word: str, choices: Iterable[str]) -> str | None:
    return next(iter(difflib.get_close_matches(word, sorted(choices), n=1, cutoff=0.5)), None)


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence with a space after it, or nothing."""
    return f'Did you mean "{found}"? ' if (found := nearest(word, choices)) else ""


@dataclass(frozen=True)
class Document:
    path: Path
    lines: dict[KeyPath, int]

    def line(self, keys: KeyPath) -> int:
        outward = (keys[:depth] for depth in range(len(keys), 0, -1))
        return next((self.lines[part] for part in outward if part in self.lines), 1)

    def error(self, keys: KeyPath, sentence: str) -> InputError:
        return InputError(f"{self.path}:{self.line(keys)}: {sentence}")

    def as_json(self, value: Any, keys: KeyPath = ()) -> Any:
        if len(keys) > MAX_DEPTH:
            raise self.error(keys, f"This is nested deeper than the limit of {MAX_DEPTH}. Flatten it.")
        match value:
            case dict():
                return {key: self.as_json(item, (*keys, key)) for key, item in value.items()}
            case list():
                return [self.as_json(item, (*keys, index)) for index, item in enumerate(value)]
            case date() | time():
                return value.isoformat().replace("+00:00", "Z")
            case float() if not math.isfinite(value):
                raise self.error(keys, f"A plugin cannot be given {value}. Write a finite number.")
        return value


class Table:
    """Its keys may be written in any letter case."""

    def __init__(
        self, document: Document, at: KeyPath, data: dict[str, Any], types: Mapping[str, Any]
    ) -> None:
        self.document = document
        self._at = at
        self._data = data
        self._spellings: dict[str, str] = {}
        for written, value in data.items():
            key = written.lower()
            if key in self._spellings and types[key] not in (Tables, NamedTables):
                raise document.error((*at, written), f'"{written}" is set twice. Keep one.')
            self._spellings[key] = written
            if key not in types:
                valid = f"The keys here are {', '.join(types)}."
                raise self.error(key, f'"{written}" is no key here. {suggestion(key, types)}{valid}')
            try:
                msgspec.convert(value, types[key])
            except msgspec.ValidationError as error:
                wanted = _WANTED[types[key]].replace("KEY", ".".join(k for k in (*at, key) if type(k) is str))
                raise self.error(key, f'"{written}" must be {wanted}.') from error

    @property
    def line(self) -> int:
        return self.document.line(self._at)

    def path(self, key: str) -> KeyPath:
        return (*self._at, self._spellings[key]) if key in self._spellings else self._at

    def get(self, key: str, default: Any = None) -> Any:
        return self._data[self._spellings[key]] if key in self._spellings else default

    def text(self, key: str) -> str | None:
        value: str | None = self.get(key)
        if value is not None and not value.strip():
            raise self.error(key, f'"{key}" is empty. Fill it in.')
        return value and value.strip()

    def tables(self, key: str, types: Mapping[str, Any]) -> list["Table"]:
        return [Table(self.document, at, item, types) for at, item in self.members(key)]

    def members(self, key: str) -> list[tuple[KeyPath, Any]]:
        """The tables under a key, in the file's order, however each header spells the key."""
        found = [
            ((*self._at, written, name), item)
            for written, value in self._data.items()
            if written.lower() == key
            for name, item in (value.items() if isinstance(value, dict) else enumerate(value))
        ]
        return sorted(found, key=lambda member: self.document.line(member[0]))

    def error(self, key: str, sentence: str) -> InputError:
        """At the key's line, or at the table's where the key is absent."""
        return self.document.error(self.path(key), sentence)
