"""Unpack a package tarball as npm does: plain files only, without the top folder."""

import errno
import lzma
import shutil
import tarfile
import zlib
from pathlib import Path, PureWindowsPath

from dshrig.errors import InputError

MAX_UNPACKED_BYTES = 2**30
MAX_FILES = 100_000


def unpack(tarball: Path, destination: Path, label: str) -> None:
    size = 0
    try:
        with tarfile.open(tarball) as archive:
            for count, member in enumerate(archive):
                size += member.size
                _check_limits(size, count + 1, label)
                _extract(archive, member, destination, label)
            # The checksum is at the very end, and tarfile takes a damaged header for the last one.
            while archive.fileobj and (rest := archive.fileobj.read(2**20)):
                size += len(rest)
                _check_limits(size, 0, label)
    except (tarfile.TarError, EOFError, zlib.error, lzma.LZMAError, OSError, ValueError) as error:
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            raise
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{label} cannot be unpacked: {error.strerror}. Pack it again.") from error
        raise InputError(f"{label} is not a whole gzipped tarball. Download or pack it again.") from error
    if not (destination / "package.json").is_file():
        raise InputError(f"{label} holds no package.json. Make the tarball with `npm pack`.")


def _check_limits(size: int, files: int, label: str) -> None:
    if size > MAX_UNPACKED_BYTES or files > MAX_FILES:
        raise InputError(
            f"{label} unpacks to more than the limit of 1 GB or {MAX_FILES} files. "
            'Narrow the "files" list in its package.json.'
        )


def _extract(archive: tarfile.TarFile, member: tarfile.TarInfo, destination: Path, label: str) -> None:
    # Windows' reading of a name is the stricter one: it also knows backslashes and drives.
    path = PureWindowsPath(member.name)
    if path.anchor or any(part == ".." or PureWindowsPath(part).drive for part in path.parts):
        raise InputError(f"{label} has an entry that leaves its folder, {member.name!r}. Do not install it.")
    content = archive.extractfile(member) if member.isfile() and len(path.parts) > 1 else None
    if content is None:
        return
    target = destination.joinpath(*path.parts[1:])
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("wb") as file:
        shutil.copyfileobj(content, file)
    target.chmod(0o755 if member.mode & 0o111 else 0o644)
