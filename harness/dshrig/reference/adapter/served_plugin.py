"""kit.json: what a standalone folder serves, and how."""

from pathlib import Path
from typing import Any, Literal

import msgspec

from dshrig.base.errors import InputError

SERVED_FILE = "kit.json"
FORMAT = 1

Hint = Literal["read-only", "network", "write", "destructive"]


class ServeSettings(msgspec.Struct, frozen=True, kw_only=True, rename={"hints": "toolHints"}):
    # None leaves each row the config that the plugin's patch gives it.
    config: dict[str, Any] | None = None
    hints: dict[str, Hint] = {}
    # The names of the variables that the plugin gets on top of the harmless ones.
    env: tuple[str, ...] = ()


class ServedPlugin(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    # The plugin's package, which also names the server.
    name: str
    version: str
    host: str
    # The files that hold its rows, within its package. Without any, the package itself is the one row.
    patches: tuple[str, ...]
    settings: ServeSettings


class _Versioned(msgspec.Struct):
    format: int


def write_served(folder: Path, served: ServedPlugin) -> None:
    content = msgspec.json.format(msgspec.json.encode(served))
    (folder / SERVED_FILE).write_bytes(content + b"\n")


def read_served(folder: Path) -> ServedPlugin:
    path = folder / SERVED_FILE
    try:
        text = path.read_text("utf-8-sig")
        if (found := msgspec.json.decode(text, type=_Versioned).format) != FORMAT:
            raise InputError(f"{path} has format {found}, and this adapter reads {FORMAT}. Build it again.")
        return msgspec.json.decode(text, type=ServedPlugin)
    except (OSError, UnicodeError, msgspec.DecodeError) as error:
        raise InputError(f"{path} cannot be read: {error}. Build the folder again.") from error
