"""Notice a cached file that was lost or changed, without reading those that nobody has touched."""

import os
import secrets
import zlib
from contextlib import suppress
from pathlib import Path

import msgspec

from dshrig.long_paths import unlimited

_FILE = ".dshrig-seal-1"

# Size, and the times of the last change to the content and to the inode.
_Stamp = tuple[int, int, int]
_Seal = dict[str, tuple[_Stamp, int]]


def seal(folder: Path) -> None:
    folder = unlimited(folder)
    sealed = {name: (stamp, _checksum(folder / name)) for name, stamp in _stamps(folder).items()}
    (folder / _FILE).write_bytes(msgspec.msgpack.encode(sealed))


def is_sealed(folder: Path) -> bool:
    return (folder / _FILE).is_file()


def damaged_file(folder: Path) -> str | None:
    """A file that is no longer as it was sealed, if there is one. Added files do not count."""
    name, folder = _FILE, unlimited(folder)
    try:
        sealed = msgspec.msgpack.decode((folder / _FILE).read_bytes(), type=_Seal)
        stamps = _stamps(folder)
        touched = [name for name, (stamp, _) in sealed.items() if stamps.get(name) != stamp]
        for name in touched:
            if name not in stamps or _checksum(folder / name) != sealed[name][1]:
                return name
    except (OSError, msgspec.DecodeError):
        return name
    if touched:
        # A cache that was copied or restored is sound, and need not be read again.
        _renew(folder, sealed | {name: (stamps[name], sealed[name][1]) for name in touched})
    return None


def _renew(folder: Path, sealed: _Seal) -> None:
    draft = folder / f"{_FILE}.{secrets.token_hex(4)}"
    with suppress(OSError):
        try:
            draft.write_bytes(msgspec.msgpack.encode(sealed))
            draft.replace(folder / _FILE)
        finally:
            draft.unlink(missing_ok=True)


def _stamps(folder: Path) -> dict[str, _Stamp]:
    stamps = {}
    queue = [("", str(folder))]
    for prefix, path in queue:
        with os.scandir(path) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    queue.append((f"{prefix}{entry.name}/", entry.path))
                elif not entry.name.startswith(_FILE):
                    status = entry.stat(follow_symlinks=False)
                    stamps[prefix + entry.name] = (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return stamps


def _checksum(path: Path) -> int:
    if path.is_symlink():
        return zlib.crc32(os.fsencode(path.readlink()))
    checksum = 0
    with path.open("rb", buffering=0) as file:
        while chunk := file.read(2**18):
            checksum = zlib.crc32(chunk, checksum)
    return checksum
