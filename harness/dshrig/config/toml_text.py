"""Write a value as TOML."""

import re
from typing import Any


def toml_value(value: Any) -> str:
    """On one line, with nothing in it that acts or hides."""
    match value:
        case bool():
            return str(value).lower()
        case str():
            return f'"{"".join(map(_escaped, value))}"'
        case list():
            return f"[{', '.join(map(toml_value, value))}]"
        case dict():
            pairs = ", ".join(
                f"{toml_key(key)} = {toml_value(item)}" for key, item in value.items() if item is not None
            )
            return f"{{ {pairs} }}" if pairs else "{}"
    return repr(value)


def _escaped(character: str) -> str:
    if character in '"\\':
        return f"\\{character}"
    return character if character.isprintable() else f"\\U{ord(character):08x}"


def toml_key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else toml_value(key)
