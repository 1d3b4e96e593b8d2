"""From a line of a package's built file to the line that its author wrote, by ECMA-426."""

import base64
import posixpath
import re
import string
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, unquote_to_bytes

import msgspec

from dshrig.javascript.files import file_inside

_MAX_BYTES = 32 * 2**20
_URL = re.compile(rb"^[ \t]*//[#@] sourceMappingURL=(\S+)[ \t\r]*$", re.MULTILINE)
# Bundlers put this before a path from the project's root.
_SCHEME = re.compile(r"^[\w-]+://(@[^/]+/)?[^/]*/")
_DIGITS = {
    digit: index
    for index, digit in enumerate(f"{string.ascii_uppercase}{string.ascii_lowercase}{string.digits}+/")
}
# A built line that holds more of the source than this is minified, and does not tell the place by itself.
_MAX_SPAN = 12


class Origin(NamedTuple):
    file: str
    line: int
    # The whole file, where the map has it.
    text: str | None


class _Map(msgspec.Struct, rename="camel"):
    sources: list[str | None]
    mappings: str
    source_root: str | None = None
    sources_content: list[str | None] | None = None


class _Segment(NamedTuple):
    column: int
    source: int
    row: int


class _Built(NamedTuple):
    lines: list[bytes]
    # That of the map.
    folder: str
    map: _Map
    segments: list[list[_Segment]]


class Origins:
    def __init__(self, package: Path) -> None:
        self._package = package.resolve()
        self._built = cache(self._read)

    def of(self, file: str, line: int, word: str = "") -> Origin | None:
        """None where no map tells for sure. `word` is something that the line is known to be about."""
        built = self._built(file)
        if not built or not 0 < line <= min(len(built.lines), len(built.segments)):
            return None
        segment = _chosen(built.segments[line - 1], built.lines[line - 1].decode(errors="replace"), word)
        if segment is None or not 0 <= segment.source < len(built.map.sources) or segment.row < 0:
            return None
        name = posixpath.join(built.map.source_root or "", built.map.sources[segment.source] or "")
        path = posixpath.normpath(
            _SCHEME.sub("", name) if _SCHEME.match(name) else posixpath.join(built.folder, unquote(name))
        )
        if path.startswith(("..", "/")) or ":" in path or "node_modules" in path.split("/") or path == file:
            return None
        text = next(iter((built.map.sources_content or [])[segment.source :]), None)
        return Origin(path, segment.row + 1, text) if posixpath.splitext(path)[1] else None

    def _read(self, file: str) -> _Built | None:
        try:
            code = self._bytes(file)
            if not (urls := _URL.findall(code)):
                return None
            url, folder = urls[-1].decode(), posixpath.dirname(file)
            if url.startswith("data:"):
                head, _, body = url.partition(",")
                content = base64.b64decode(body) if head.endswith(";base64") else unquote_to_bytes(body)
            else:
                name = posixpath.join(folder, unquote(url))
                content, folder = self._bytes(name), posixpath.dirname(name)
            found = msgspec.json.decode(content.removeprefix(b"\xef\xbb\xbf"), type=_Map)
            return _Built(code.splitlines(), folder, found, list(_decoded(found.mappings)))
        # A map that cannot be read leaves the built place, which is still true.
        except (OSError, ValueError, KeyError, RecursionError, msgspec.DecodeError):
            return None

    def _bytes(self, name: str) -> bytes:
        path = file_inside(self._package, self._package, [name])
        return path.read_bytes() if path and path.stat().st_size <= _MAX_BYTES else b""


def _chosen(segments: list[_Segment], text: str, word: str) -> _Segment | None:
    if not segments:
        return None
    rows = [one.row for one in segments]
    is_plain = len({one.source for one in segments}) == 1 and max(rows) - min(rows) <= _MAX_SPAN
    starts = (
        [one.start() for one in re.finditer(rf"(?<![\w$]){re.escape(word)}(?![\w$])", text)] if word else []
    )
    if starts and (is_plain or len(starts) == 1):
        column = len(text[: starts[0]].encode("utf-16-le")) // 2
        return max((one for one in segments if one.column <= column), default=segments[0])
    return segments[0] if is_plain else None


def _decoded(mappings: str) -> Iterator[list[_Segment]]:
    source = row = 0
    for line in mappings.split(";"):
        column, segments = 0, []
        for written in filter(None, line.split(",")):
            step, *origin = _numbers(written)
            column += step
            if len(origin) >= 3:
                source, row = source + origin[0], row + origin[1]
                segments.append(_Segment(column, source, row))
        yield segments


def _numbers(written: str) -> Iterator[int]:
    """Base64 VLQ: five bits a digit, a sixth that says more follow, and the sign in the lowest."""
    value = shift = 0
    for digit in map(_DIGITS.__getitem__, written):
        value |= (digit & 31) << shift
        shift += 5
        if shift > 35:
            raise ValueError("A number is too long")
        if not digit & 32:
            yield -(value >> 1) if value & 1 else value >> 1
            value = shift = 0
