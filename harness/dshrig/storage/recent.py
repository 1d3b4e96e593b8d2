"""What is worked out from a plugin's code, on disk. A catalogue has thousands, so only the latest stay."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import TypeVar

import msgspec

from dshrig.storage.cache import cache_errors, cache_file

# A large profile has a few hundred.
MAX_FILES = 1000

_Value = TypeVar("_Value")


def recent_value(section: str, key: str, kind: type[_Value], make: Callable[[], _Value]) -> _Value:
    path = cache_file(section) / f"{key}.json"
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(path.read_bytes(), type=kind)
    value = make()
    with cache_errors():
        path.parent.mkdir(parents=True, exist_ok=True)
        with NamedTemporaryFile(dir=path.parent, delete=False) as draft:
            draft.write(msgspec.json.encode(value))
        # Windows refuses while another run reads the file, which holds the same.
        with suppress(PermissionError):
            Path(draft.name).replace(path)
    _remove_older_half(path.parent)
    return value


def _remove_older_half(folder: Path) -> None:
    # Another run may be removing them too.
    with suppress(OSError):
        if len(files := list(os.scandir(folder))) > MAX_FILES:
            for file in sorted(files, key=lambda one: one.stat().st_mtime_ns)[: -MAX_FILES // 2]:
                Path(file).unlink()
