"""Remember which files npm packs of a folder, so that it need not be started to choose them again.

Only npm's choice is kept, under all that decides it. The files themselves are read afresh every time.
"""

import os
import stat
import tarfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from dshrig.base.errors import InputError
from dshrig.base.long_paths import unlimited
from dshrig.inputs.manifest import read_manifest
from dshrig.storage.cache import cache_file, remove_old_files
from dshrig.storage.identity import digest
from dshrig.tools import toolchain

_KEPT = "packlists-1"
_RULE_FILES = ("package.json", ".npmignore", ".gitignore")
_NEVER_PACKED = (".git", "node_modules")
# With these, npm reads other packages.
_REACHING_FIELDS = ("bundleDependencies", "bundledDependencies", "workspaces")
# These can force a file in, even one of `_NEVER_PACKED`.
_FORCING_FIELDS = ("files", "main", "browser", "bin", "directories")
# Beyond this, looking at the folder would take as long as npm, which skips what is ignored.
_MAX_ENTRIES = 20_000


class PackedFile(msgspec.Struct):
    """As `npm pack --json` lists it."""

    path: str
    mode: int


@dataclass(frozen=True)
class Survey:
    """All that npm's choice of files depends on."""

    folder: Path
    modes: dict[str, int]
    rules: dict[str, bytes]

    @property
    def record(self) -> Path:
        return cache_file(_KEPT) / f"{digest(toolchain.node_version(), self.modes, self.rules)}.json"


def survey(folder: Path) -> Survey | None:
    """None where the choice may depend on more than the folder's own names and rules."""
    with suppress(OSError, InputError):
        manifest = read_manifest(folder)
        forced = str([manifest.get(field) for field in _FORCING_FIELDS]).lower()
        if not any(map(manifest.get, _REACHING_FIELDS)) and not any(name in forced for name in _NEVER_PACKED):
            return _walk(folder)
    return None


def repack(found: Survey, tarball: Path) -> bool:
    """Make the tarball from npm's earlier choice, if there is one."""
    try:
        files = msgspec.json.decode(found.record.read_bytes(), type=list[PackedFile])
        if not _covers(found, files):
            return False
        with tarfile.open(tarball, "w:gz", compresslevel=1) as archive:
            for file in files:
                with unlimited(found.folder / file.path).open("rb") as content:
                    member = tarfile.TarInfo(f"package/{file.path}")
                    member.size, member.mode = os.fstat(content.fileno()).st_size, file.mode
                    archive.addfile(member, content)
    except (OSError, msgspec.DecodeError):
        return False
    return True


def remember(choices: list[tuple[Survey, list[PackedFile]]]) -> None:
    """Each survey is from before npm ran. A folder that has changed since is not remembered."""
    for before, files in choices:
        if _covers(before, files) and survey(before.folder) == before:
            # A record that is cut short is no JSON, and so is never used.
            with suppress(OSError):
                before.record.parent.mkdir(parents=True, exist_ok=True)
                before.record.write_bytes(msgspec.json.encode(files))
    remove_old_files(cache_file(_KEPT), "*.json")


def _covers(found: Survey, files: list[PackedFile]) -> bool:
    return bool(files) and all(stat.S_ISREG(found.modes.get(file.path, 0)) for file in files)


def _walk(folder: Path) -> Survey | None:
    found, queue = Survey(folder, {}, {}), [("", unlimited(folder))]
    for prefix, parent in queue:
        for path in parent.iterdir():
            if (name := prefix + path.name) in _NEVER_PACKED:
                continue
            status = path.lstat()
            found.modes[name] = status.st_mode
            if len(found.modes) > _MAX_ENTRIES or _is_link(status):
                return None
            if stat.S_ISDIR(status.st_mode):
                queue.append((f"{name}/", path))
            elif stat.S_ISREG(status.st_mode) and path.name.lower() in _RULE_FILES:
                found.rules[name] = path.read_bytes()
    return found


def _is_link(status: os.stat_result) -> bool:
    """npm reads rules through a symbolic link, and packs a second hard link without its content."""
    is_hard = stat.S_ISREG(status.st_mode) and status.st_nlink > 1
    return is_hard or stat.S_ISLNK(status.st_mode) or bool(getattr(status, "st_reparse_tag", 0))
