"""Read an Electron application's archive: a JSON index, then the files end to end."""

import shutil
import struct
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

import msgspec

# The size of the next field, that of the index with its framing, that less four, and that of its text.
_SIZES = struct.Struct("<4I")


class _Entry(msgspec.Struct):
    # None for a file.
    files: "dict[str, _Entry] | None" = None
    offset: str = "0"
    size: int = 0
    executable: bool = False
    # It lies in the folder beside the archive.
    unpacked: bool = False


class Archive:
    """Its methods raise ValueError where it is damaged."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open("rb") as file:
            sizes = file.read(_SIZES.size)
            if len(sizes) < _SIZES.size:
                raise ValueError("it has no index")
            _, framed, _, length = _SIZES.unpack(sizes)
            self._root = msgspec.json.decode(file.read(length), type=_Entry)
        self._start = 8 + framed

    def read(self, name: str) -> bytes | None:
        entry = self._find(name)
        if entry is None:
            return None
        return self._beside(name).read_bytes() if entry.unpacked else self._packed(name, entry)

    def extract(self, folder: str, destination: Path) -> None:
        for name, entry in _files(self._find(folder) or _Entry({}), ""):
            path = destination / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if entry.unpacked:
                shutil.copy(self._beside(f"{folder}/{name}"), path)
            else:
                path.write_bytes(self._packed(name, entry))
            if entry.executable:
                path.chmod(0o755)

    def _find(self, name: str) -> _Entry | None:
        entry: _Entry | None = self._root
        for part in name.split("/"):
            entry = entry.files.get(part) if entry and entry.files else None
        return entry

    def _beside(self, name: str) -> Path:
        path = self.path.with_name(f"{self.path.name}.unpacked") / name
        if not path.is_file():
            raise ValueError(f"{path} is missing")
        return path

    def _packed(self, name: str, entry: _Entry) -> bytes:
        with self.path.open("rb") as file:
            file.seek(self._start + int(entry.offset))
            content = file.read(entry.size)
        if len(content) != entry.size:
            raise ValueError(f"it ends before {name}")
        return content


def _files(folder: _Entry, prefix: str) -> Iterator[tuple[str, _Entry]]:
    for name, entry in (folder.files or {}).items():
        if name in ("", "..") or PureWindowsPath(name).name != name:
            raise ValueError(f"{name!r} is no file name")
        if entry.files is None:
            yield prefix + name, entry
        else:
            yield from _files(entry, f"{prefix}{name}/")
