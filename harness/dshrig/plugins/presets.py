"""An agent preset in a folder, as something to judge."""

import os
from pathlib import Path

from dshrig.base.errors import InputError
from dshrig.inputs.user_files import read_bytes
from dshrig.javascript.packages import PACKAGE_NAME, is_file, split_specifier
from dshrig.plugins.closure import closure
from dshrig.plugins.patch import PatchError, parse_patch, patch_rows, write_patch
from dshrig.plugins.plugin import PRESETS, HomeShare, Plugin, Unprepared
from dshrig.plugins.secrets import is_secret_file, redact, values_of

COMPOSITION = "agent.cordis.yml"
MAX_FILES = 5000


def is_preset(folder: Path) -> bool:
    return is_file(folder / COMPOSITION)


def read_preset(folder: Path, profile: Path | None = None) -> Plugin | Unprepared:
    """`profile` has the packages that its rows may name."""
    try:
        return _read(folder, profile)
    except PatchError as error:
        reason = f"Its {COMPOSITION}:{error.line or 1} {error}. Repair the file."
    except InputError as error:
        reason = str(error)
    return Unprepared(f"preset {folder.name}", "", reason)


def _read(folder: Path, profile: Path | None) -> Plugin:
    nodes = parse_patch(read_bytes(folder / COMPOSITION))
    modules = {split_specifier(row.module or "")[0] for row in patch_rows(nodes, COMPOSITION, are_rows=True)}
    before = values_of(nodes)
    prefix = f"{PRESETS}{folder.name}/"
    texts = {prefix + COMPOSITION: write_patch(nodes)} if redact(nodes) else {}
    installed = [
        name
        for name in sorted(filter(PACKAGE_NAME.fullmatch, modules))
        if profile and is_file(profile / "node_modules" / name / "package.json")
    ]
    return Plugin(
        name=f"preset {folder.name}",
        preset=folder.name,
        packages={
            place: copy for name in installed if profile for place, copy in closure(name, profile).items()
        },
        files={
            prefix + file.relative_to(folder).as_posix(): file for file in _files_in(folder, bool(profile))
        },
        home=HomeShare(texts=texts, needs=frozenset(installed)),
        source=folder,
        credentials=before - values_of(nodes),
    )


def _files_in(folder: Path, is_users: bool) -> list[Path]:
    """A link may lead anywhere on the disk, so only one that the user has installed is followed."""
    files: list[Path] = []
    for parent, folders, names in os.walk(folder, followlinks=is_users):
        folders[:] = [name for name in folders if not is_secret_file(name)]
        paths = (Path(parent, name) for name in names if not is_secret_file(name))
        files += [path for path in paths if is_file(path) and (is_users or not path.is_symlink())]
        if len(files) > MAX_FILES:
            raise InputError(f"The preset {folder} has more than the limit of {MAX_FILES} files.")
    if closed := next((file for file in files if not os.access(file, os.R_OK)), None):
        raise InputError(f"{closed} cannot be read. Check its permissions.")
    return files
