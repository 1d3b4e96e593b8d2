"""Names by content: of dshrig's own code, and of whatever else decides a result."""

import hashlib
from functools import cache
from importlib.resources import files
from pathlib import Path

from dshrig.matrix.job import encode

# The fakes hold the model server that a trial talks to.
_PACKAGES = ("dshrig", "dshrig_fakes")


def digest(*parts: object) -> str:
    return hashlib.sha256(encode(parts).encode()).hexdigest()[:32]


@cache
def code_digest() -> str:
    """The same on any system that has this dshrig."""
    contents = {
        f"{package}/{path.relative_to(root).as_posix()}": path.read_bytes().replace(b"\r\n", b"\n")
        for package in _PACKAGES
        for root in [Path(str(files(package)))]
        for path in root.rglob("*")
        if path.suffix in (".py", ".mjs", ".cjs", ".js", ".json", ".yml")
    }
    return digest(sorted(contents.items()))
