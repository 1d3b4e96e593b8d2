"""Notice a cached file that was lost or changed, without reading those that nobody has touched."""

import os
import secrets
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from dshrig.base.long_paths import unlimited

_FILE = ".dshrig-seal-1"

# Size, and the times of the last change to the content and to the inode.
_Stamp = tuple[int, int, int]
_Checksums = dict[str, tuple[_Stamp, int]]


def record_checksums(folder: Path) -> None:
    folder = unlimited(folder)
    recorded = {name: (_stamp(file), _checksum(file)) for name, file in _files(folder)}
    (folder / _FILE).write_bytes(msgspec.msgpack.encode(recorded))


def has_checksums(folder: Path) -> bool:
    return (folder / _FILE).is_file()


def damaged_file(folder: Path) -> str | None:
    """A file that is no longer as it was recorded, if there is one. Added files do not count."""
    name, folder = _FILE, unlimited(folder)
    try:
        recorded = msgspec.msgpack.decode((folder / _FILE).read_bytes(), type=_Checksums)
        files = dict(_files(folder))
        touched = {}
        for name, (stamp, checksum) in recorded.items():
            if name not in files:
                return name
            if (now := _stamp(files[name])) != stamp:
                if _checksum(files[name]) != checksum:
                    return name
                touched[name] = (now, checksum)
    except (OSError, msgspec.DecodeError):
        return name
    if touched:
        # A cache that was copied or restored is sound, and need not be read again.
        _renew(folder, recorded | touched)
    return None


def _renew(folder: Path, recorded: _Checksums) -> None:
    draft = folder / f"{_FILE}.{secrets.token_hex(4)}"
    with suppress(OSError):
        try:
            draft.write_bytes(msgspec.msgpack.encode(recorded))
            draft.replace(folder / _FILE)
        finally:
            draft.unlink(missing_ok=True)


def _files(folder: Path) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """As the listing gives them: on Windows, asking about a path opens its file once more."""
    queue = [("", str(folder))]
    for prefix, path in queue:
        with os.scandir(path) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    queue.append((f"{prefix}{entry.name}/", entry.path))
                elif not entry.name.startswith(_FILE):
                    yield prefix + entry.name, entry


def _stamp(entry: os.DirEntry[str]) -> _Stamp:
    status = entry.stat(follow_symlinks=False)
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _checksum(entry: os.DirEntry[str]) -> int:
    path = Path(entry)
    if entry.is_symlink():
        return zlib.crc32(os.fsencode(path.readlink()))
    checksum = 0
    with path.open("rb", buffering=0) as file:
        while chunk := file.read(2**18):
            checksum = zlib.crc32(chunk, checksum)
    return checksum
