"""From a line of a package's built file to the line that its author wrote, by ECMA-426."""

import base64
import codecs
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
_WORD = re.compile(rb"[A-Za-z_]\w{3,}")
_MAX_SHIFT = 40
_NEARBY = 50
_MIN_SAMPLES = 8
# The share of a source line's words that its built line has, on average.
_MIN_FIT = 0.3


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
    # By the map's sources: the file in the package, if it is the package's own, and its text.
    files: list[str | None]
    texts: list[str | None]
    sources: list[list[bytes]]
    segments: list[list[_Segment]]


class Origins:
    def __init__(self, package: Path) -> None:
        self._package = package.resolve()
        self._built = cache(self._read)

    def of(self, file: str, line: int, word: str = "") -> Origin | None:
        """None where no map tells for sure. `word` is something that the line is known to be about."""
        built = self._built(file)
        if not built or not 0 < line <= len(built.lines) or (shift := _shift(built, line)) is None:
            return None
        segments = built.segments[line - 1 - shift] if 0 < line - shift <= len(built.segments) else []
        segment = _chosen(segments, built.lines[line - 1].decode(errors="replace"), word)
        path = segment and built.files[segment.source]
        return Origin(path, segment.row + 1, built.texts[segment.source]) if segment and path else None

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
            found = msgspec.json.decode(content.removeprefix(codecs.BOM_UTF8), type=_Map)
            names = (posixpath.join(found.source_root or "", name or "") for name in found.sources)
            files = [None if (path := self._own(name, folder)) == file else path for name in names]
            texts = [*(found.sources_content or ()), *[None] * len(files)]
            sources = [
                (text.encode(errors="replace") if text else self._bytes(path or "")).splitlines()
                for path, text in zip(files, texts, strict=False)
            ]
            return _Built(code.splitlines(), files, texts, sources, [*_decoded(found.mappings, len(files))])
        # A map that cannot be read leaves the built place, which is still true.
        except (OSError, ValueError, KeyError, RecursionError, msgspec.DecodeError):
            return None

    def _own(self, name: str, folder: str) -> str | None:
        relative = _SCHEME.sub("", name) if _SCHEME.match(name) else posixpath.join(folder, unquote(name))
        path = posixpath.normpath(relative)
        parts = path.split("/")
        if parts[0] in ("", "..") or ":" in path or "node_modules" in parts or "." not in parts[-1][1:]:
            return None
        # Build scripts that move a map often leave too much before its paths.
        endings = ("/".join(parts[start:]) for start in range(max(len(parts) - 1, 1)))
        return next((one for one in endings if file_inside(self._package, self._package, [one])), path)

    def _bytes(self, name: str) -> bytes:
        path = file_inside(self._package, self._package, [name])
        return path.read_bytes() if path and path.stat().st_size <= _MAX_BYTES else b""


def _shift(built: _Built, near: int) -> int | None:
    """How many lines were put before this one after the map was made, as DSH's wrapper for a bundle often is.

    None for a map that does not fit the file there at all.
    """
    lines = built.lines
    samples = [
        (index, words)
        for index in range(max(0, near - _NEARBY), min(near + _NEARBY, len(built.segments)))
        for first in built.segments[index][:1]
        for line in built.sources[first.source][first.row : first.row + 1]
        if (words := set(_WORD.findall(line)))
    ]
    if len(samples) < _MIN_SAMPLES:
        return 0

    def fit(shift: int) -> float:
        shown = ((words, b"".join(lines[index + shift : index + shift + 1])) for index, words in samples)
        return sum(len(words.intersection(_WORD.findall(line[:500]))) / len(words) for words, line in shown)

    best = max(range(_MAX_SHIFT), key=fit)
    return best if fit(best) >= len(samples) * _MIN_FIT else None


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


def _decoded(mappings: str, sources: int) -> Iterator[list[_Segment]]:
    source = row = 0
    for line in mappings.split(";"):
        column, segments = 0, []
        # esbuild starts an indented line with the place at which the one before it ended.
        for written in filter(None, line.removeprefix("AAAA,").split(",")):
            step, *origin = _numbers(written)
            column += step
            if len(origin) >= 3:
                source, row = source + origin[0], row + origin[1]
                if not 0 <= source < sources or row < 0:
                    raise ValueError("A segment lies outside the sources")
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
