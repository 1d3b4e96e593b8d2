"""Unpack a package tarball as npm does: plain files only, without the top folder."""

import errno
import hashlib
import lzma
import os
import shutil
import tarfile
import zlib
from pathlib import Path, PureWindowsPath

from dshrig.base.errors import InputError
from dshrig.inputs.user_files import MAX_DEPTH
from dshrig.storage.identity import digest

MAX_UNPACKED_BYTES = 2**30
MAX_FILES = 100_000
MAX_HEADER_BYTES = 2**20
_HEADERS = (
    tarfile.XHDTYPE,
    tarfile.XGLTYPE,
    tarfile.SOLARIS_XHDTYPE,
    tarfile.GNUTYPE_LONGNAME,
    tarfile.GNUTYPE_LONGLINK,
)
_DAMAGE = (
    tarfile.TarError,
    EOFError,
    zlib.error,
    lzma.LZMAError,
    OSError,
    ValueError,
    LookupError,
    OverflowError,
    RecursionError,
)


class _Member(tarfile.TarInfo):
    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
        """A hook of tarfile, which would read a header of any size into memory, or seek back for ever."""
        if self.size < 0 or (self.type in _HEADERS and self.size > MAX_HEADER_BYTES):
            raise tarfile.ReadError
        member: tarfile.TarInfo = super()._proc_member(archive)  # type: ignore[misc]
        if member.size < 0:
            raise tarfile.ReadError
        return member


def unpack(tarball: Path, destination: Path, label: str) -> None:
    size = 0
    try:
        with tarfile.open(tarball, tarinfo=_Member) as archive:
            for count, member in enumerate(archive):
                size += member.size + member.offset_data - member.offset
                _check_limits(size, count + 1, label)
                _extract(archive, member, destination, label)
            # The checksum is at the very end, and tarfile takes a damaged header for the last one.
            while archive.fileobj and (rest := archive.fileobj.read(2**20)):
                size += len(rest)
                _check_limits(size, 0, label)
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            raise
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{label} cannot be unpacked: {error.strerror}. Pack it again.") from error
        raise InputError(f"{label} is not a whole gzipped tarball. Download or pack it again.") from error
    if not (destination / "package.json").is_file():
        raise InputError(f"{label} holds no package.json. Make the tarball with `npm pack`.")


def content_digest(tarball: Path) -> str:
    """Of one that has been unpacked. The same for the same files, whoever packed them."""
    files = {}
    with tarfile.open(tarball, tarinfo=_Member) as archive:
        for member in archive:
            if member.isfile() and (content := archive.extractfile(member)):
                checksum = hashlib.sha256()
                while chunk := content.read(2**20):
                    checksum.update(chunk)
                files[member.name] = (checksum.digest(), bool(member.mode & 0o111))
    return digest(files)


def _check_limits(size: int, files: int, label: str) -> None:
    if size > MAX_UNPACKED_BYTES or files > MAX_FILES:
        raise InputError(
            f"{label} unpacks to more than the limit of 1 GB or {MAX_FILES} files. "
            'Narrow the "files" list in its package.json.'
        )


def _extract(archive: tarfile.TarFile, member: tarfile.TarInfo, destination: Path, label: str) -> None:
    # Windows' reading of a name is the stricter one: it also knows backslashes and drives.
    path = PureWindowsPath(member.name)
    if len(path.parts) > MAX_DEPTH:
        raise InputError(f"{label} has folders deeper than the limit of {MAX_DEPTH}. Flatten them.")
    target = destination.joinpath(*path.parts[1:])
    if (
        path.anchor
        or any(map(_climbs, path.parts))
        or not _absolute(target).is_relative_to(_absolute(destination))
    ):
        raise InputError(
            f"{label} has an entry that leaves its folder, {member.name[:200]!r}. Do not install it."
        )
    content = archive.extractfile(member) if member.isfile() and len(path.parts) > 1 else None
    if content is None:
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("wb") as file:
        shutil.copyfileobj(content, file)
    target.chmod(0o755 if member.mode & 0o111 else 0o644)


def _climbs(part: str) -> bool:
    """Windows drops the spaces and dots at the end of a name."""
    return (part.startswith("..") and not part.rstrip(". ")) or bool(PureWindowsPath(part).drive)


def _absolute(path: Path) -> Path:
    """Windows answers with a device's own path for a name such as `CON` or `COM1`."""
    return Path(os.path.abspath(path))  # noqa: PTH100
