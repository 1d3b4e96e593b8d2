"""Names by content: of dshrig's own code, and of whatever else decides a result."""

import hashlib
import json
import os
from functools import cache
from pathlib import Path

import msgspec

_CODE = Path(__file__).resolve().parents[1]


def digest(*parts: object) -> str:
    """The same in any process, which a hash, a repr or a set's order would not be."""
    # The folder of a `dshrig.toml` differs from one machine to the next, and decides nothing.
    data = msgspec.to_builtins(parts, order="deterministic", enc_hook=lambda path: path.name)
    return hashlib.sha256(json.dumps(data).encode()).hexdigest()[:32]


@cache
def code_digest() -> str:
    """The same on any system that has this dshrig."""
    files = (
        Path(folder, name)
        for folder, _, names in os.walk(_CODE)
        for name in names
        if name.endswith((".py", ".mjs", ".cjs", ".toml"))
    )
    return digest(
        {
            path.relative_to(_CODE).as_posix(): hashlib.sha256(
                path.read_bytes().replace(b"\r\n", b"\n")
            ).digest()
            for path in files
        }
    )


def checksum(file: Path) -> bytes:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").digest()
