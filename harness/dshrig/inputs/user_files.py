"""Turn a file that a user wrote into text or JSON, within the limits of docs/limits.md."""

import codecs
import json
import math
from contextlib import suppress
from pathlib import Path
from typing import Any

from dshrig.base.errors import InputError

MAX_FILE_BYTES = 4 * 2**20
MAX_DEPTH = 64
_CHUNK_BYTES = 2**16


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        size = path.stat().st_size
        with path.open("rb") as file:
            # A pipe has no size to ask for.
            content = b"" if size > limit else file.read(-1 if path.is_file() else limit + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    if max(size, len(content)) > limit:
        raise InputError(f"{path} is larger than the limit of {limit // 2**20} MB. Shorten it.")
    return content


def encoding_of(start: bytes) -> str:
    """UTF-8 with or without a BOM, or the UTF-16 that `>` writes in Windows PowerShell."""
    return json.detect_encoding(start)


def read_text(path: Path, limit: int = MAX_FILE_BYTES, errors: str = "strict") -> str:
    return _decoded(read_bytes(path, limit), path, errors)


def read_utf8(path: Path, limit: int) -> bytes:
    """For a large file, which as text would take up to four times the memory."""
    content = read_bytes(path, limit)
    if encoding_of(content).startswith("utf-8"):
        decoder = codecs.getincrementaldecoder("utf-8")()
        with suppress(UnicodeDecodeError):
            for start in range(0, len(content), _CHUNK_BYTES):
                decoder.decode(content[start : start + _CHUNK_BYTES])
            decoder.decode(b"", final=True)
            return content.removeprefix(codecs.BOM_UTF8)
    return _decoded(content, path, "strict").encode()


def _decoded(content: bytes, path: Path, errors: str) -> str:
    encoding = encoding_of(content)
    try:
        return content.decode(encoding, errors).replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(encoding, "replace").count("\n") + 1
        raise InputError(f"{path}:{line}: This is not UTF-8 text. Save the file as UTF-8.") from error


def host_text(content: bytes) -> str | None:
    """A file that DSH reads too, as Node decodes it. None for UTF-16, which must not pass only here."""
    encoding = encoding_of(content)
    return content.decode(encoding, "replace") if encoding.startswith("utf-8") else None


def parse_json(text: str, where: object) -> Any:
    try:
        return _portable(json.loads(text), MAX_DEPTH)
    except json.JSONDecodeError as error:
        problem = f"{error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno}"
        raise InputError(f"{where} is not valid JSON: {problem}. Repair the file.") from error
    except RecursionError as error:
        raise InputError(f"{where} is too deep: the limit is {MAX_DEPTH} levels. Flatten it.") from error
    except ValueError as error:
        raise InputError(f"{where} has a number that is too large, or NaN. Correct it.") from error


def read_object(path: Path) -> dict[str, Any]:
    value = parse_json(read_text(path), path)
    if not isinstance(value, dict):
        raise InputError(f"{path} must hold one JSON object. Repair the file.")
    return value


def _portable(value: Any, levels: int) -> Any:
    """Python's parser lets through what cannot be written again. Half a surrogate pair becomes `?`."""
    match value:
        case dict() | list() if not levels:
            raise RecursionError
        case dict():
            return {_portable(key, 0): _portable(item, levels - 1) for key, item in value.items()}
        case list():
            return [_portable(item, levels - 1) for item in value]
        case str() if not value.isascii():
            return value.encode(errors="replace").decode()
        case float() if not math.isfinite(value):
            raise ValueError(value)
    return value
