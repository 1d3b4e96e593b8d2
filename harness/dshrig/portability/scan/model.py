"""What a scan finds."""

from collections.abc import Iterable
from typing import Literal, get_args

import msgspec

FORMAT = 1

Rules = Literal["default", "clat-v2"]
Status = Literal["portable", "host-bridged", "partial", "unsupported", "not-plugin"]
Support = Literal["portable", "host-bridged", "unsupported"]
STATUSES: tuple[Status, ...] = get_args(Status)


class Seam(msgspec.Struct, frozen=True, order=True, omit_defaults=True):
    """One place where a package relies on its host."""

    # `tools`, `shell.start`, `event:tools/pre-execute`, or `unproven:...` where the scan cannot tell.
    name: str
    support: Support = msgspec.field(name="class")
    # Relative to the package, with forward slashes.
    file: str
    line: int
    reason: str = ""


class PackageScan(msgspec.Struct, frozen=True):
    name: str
    # Relative to the folder that was scanned, with forward slashes.
    directory: str
    status: Status
    # Sorted. A name appears once for each file that uses it, at its first line there;
    # what is unproven appears at every line.
    seams: tuple[Seam, ...]

    @property
    def unsupported(self) -> tuple[Seam, ...]:
        return tuple(seam for seam in self.seams if seam.support == "unsupported")


class Scan(msgspec.Struct, frozen=True):
    format: int
    rules: Rules
    mode: Literal["checkout", "package"]
    revision: str | None
    # Of `packages`, as compact JSON.
    sha256: str
    counts: dict[str, int]
    packages: tuple[PackageScan, ...]


def judged(name: str, directory: str, seams: Iterable[Seam], *, is_plugin: bool) -> PackageScan:
    first: dict[tuple[str, str, int], Seam] = {}
    for seam in sorted(Seam(_text(s.name), s.support, _text(s.file), s.line, _text(s.reason)) for s in seams):
        first.setdefault((seam.name, seam.file, seam.line if seam.name.startswith("unproven:") else 0), seam)
    supports = {seam.support for seam in first.values()}
    status: Status = "portable" if is_plugin or supports else "not-plugin"
    if "unsupported" in supports:
        status = "partial" if len(supports) > 1 else "unsupported"
    elif "host-bridged" in supports:
        status = "host-bridged"
    return PackageScan(_text(name), _text(directory), status, tuple(first.values()))


def _text(name: str) -> str:
    """The same text on every locale: Python keeps a file name's undecoded bytes as lone surrogates."""
    try:
        return name.encode(errors="surrogateescape").decode(errors="replace")
    except UnicodeEncodeError:
        return name.encode(errors="replace").decode()
