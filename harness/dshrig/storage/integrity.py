"""Notice a cached file that was lost or changed, without reading those that nobody has touched."""

import os
import secrets
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from dshrig.base.long_paths import unlimited

_FILE = ".dshrig-seal-1"

# Size, and the times of the last change to the content and to the inode.
_Stamp = tuple[int, int, int]
_Checksums = dict[str, tuple[_Stamp, int]]


def record_checksums(folder: Path) -> None:
    folder = unlimited(folder)
    files = _files(folder).items()
    recorded = {name: (stamp, _checksum(folder / name, is_link)) for name, (stamp, is_link) in files}
    (folder / _FILE).write_bytes(msgspec.msgpack.encode(recorded))


def has_checksums(folder: Path) -> bool:
    return (folder / _FILE).is_file()


def damaged_file(folder: Path) -> str | None:
    """A file that is no longer as it was recorded, if there is one. Added files do not count."""
    name, folder = _FILE, unlimited(folder)
    try:
        recorded = msgspec.msgpack.decode((folder / _FILE).read_bytes(), type=_Checksums)
        files = _files(folder)
        touched = {}
        for name, (stamp, checksum) in recorded.items():
            if name not in files:
                return name
            now, is_link = files[name]
            if now != stamp:
                if _checksum(folder / name, is_link) != checksum:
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


def _files(folder: Path) -> dict[str, tuple[_Stamp, bool]]:
    """Each stamp, and whether it is a link's. From the listing: on Windows, asking a path opens its file."""
    files, queue = {}, [""]
    for prefix in queue:
        with _listing(f"{folder}{os.sep}{prefix.replace('/', os.sep)}") as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    queue.append(f"{prefix}{entry.name}/")
                elif not entry.name.startswith(_FILE):
                    status = entry.stat(follow_symlinks=False)
                    stamp = status.st_size, status.st_mtime_ns, status.st_ctime_ns
                    files[prefix + entry.name] = stamp, entry.is_symlink()
    return files


@contextmanager
def _listing(path: str) -> Iterator[Iterator[os.DirEntry[str]]]:
    """Through a descriptor where the system can, which spares it a walk down the path for each file."""
    descriptor = os.open(path, os.O_RDONLY) if os.scandir in os.supports_fd else None
    try:
        with os.scandir(path if descriptor is None else descriptor) as entries:
            yield entries
    finally:
        if descriptor is not None:
            os.close(descriptor)


def _checksum(path: Path, is_link: bool) -> int:
    if is_link:
        return zlib.crc32(os.fsencode(path.readlink()))
    checksum = 0
    with path.open("rb", buffering=0) as file:
        while chunk := file.read(2**18):
            checksum = zlib.crc32(chunk, checksum)
    return checksum
