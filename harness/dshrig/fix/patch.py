"""A draft as a patch, and as changes to the user's own files."""

import difflib
import itertools
import json
import os
import re
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from dshrig.base.errors import InputError, Unavailable
from dshrig.fix.draft import Draft
from dshrig.fix.manifest import FILE
from dshrig.process.interrupts import uninterrupted
from dshrig.tools.git import git

_LINE = re.compile(rb"[^\n]*\n|[^\n]+")
_LITERALLY = "--literal-pathspecs"


def patch_of(draft: Draft) -> bytes:
    """Its paths start at the repository's root, where there is one, as `git apply` wants them."""
    ignored = _ignored(draft)
    files = {file: code for file, code in draft.changed.items() if file not in ignored}
    return _unified(draft.originals, files, _prefix(draft.folder) or "")


def write(draft: Draft) -> Path | None:
    """Gives the patch that undoes it, where git could not."""
    folder, undo = draft.folder, None
    for file in draft.changed:
        if (folder / file).is_symlink():
            raise InputError(f"{folder / file} is a link, so nothing was written. Edit its target yourself.")
        if not draft.has(file) or (folder / file).read_bytes() != draft.originals[file]:
            raise InputError(f"{folder / file} changed during the run, so nothing was written. Run it again.")
    prefix = _prefix(folder)
    if prefix is not None and (
        status := git(folder, _LITERALLY, "status", "--porcelain", "-uall", "-z", "--", *draft.changed)
    ):
        files = ", ".join(entry[3:] for entry in status.split("\0") if entry[2:3] == " ")
        raise InputError(
            f"Nothing was written, as these have uncommitted changes: {files}. Commit them first."
        )
    needs_undo = prefix is None or not _git_watches(folder, list(draft.changed))
    originals = {file: draft.originals[file] for file in draft.changed}
    drafts = {
        folder / file: (folder / file).with_name(f".dshrig-{uuid.uuid4().hex}.tmp") for file in draft.changed
    }
    try:
        for (path, spare), code in zip(drafts.items(), draft.changed.values(), strict=True):
            spare.write_bytes(code)
            shutil.copymode(path, spare)
        if needs_undo:
            names = (folder / f"dshrig-undo{f'-{n}' * bool(n)}.patch" for n in itertools.count())
            undo = next(name for name in names if not os.path.lexists(name))
            undo.write_bytes(_unified(draft.changed, originals, prefix or ""))
        with uninterrupted():
            for path, spare in drafts.items():
                spare.replace(path)
    except OSError as error:
        left = [file for file, code in draft.changed.items() if (folder / file).read_bytes() != code]
        raise InputError(
            f"Not written ({error.strerror}): {', '.join(left)}. Patch these yourself."
        ) from error
    finally:
        for spare in drafts.values():
            spare.unlink(missing_ok=True)
    return undo


def _prefix(folder: Path) -> str | None:
    """None outside git. Inside, `git apply` skips a path without it, even in an ignored folder."""
    with suppress(Unavailable):
        return git(folder, "rev-parse", "--show-prefix").removesuffix("\n")
    return None


def _ignored(draft: Draft) -> set[str]:
    """What a build has made, and another checkout does not have. Nothing, if the whole folder is ignored."""
    if _prefix(draft.folder) is None:
        return set()
    ignored = _listed(draft.folder, [FILE, *draft.changed], "--others", "--ignored", "--exclude-standard")
    return set() if FILE in ignored else ignored


def _git_watches(folder: Path, files: list[str]) -> bool:
    """Not a file that is ignored, marked as unchanged, or in an inner repository."""
    return _listed(folder, files, "-v") == {f"H {file}" for file in files}


def _listed(folder: Path, files: list[str], *options: str) -> set[str]:
    return set(git(folder, _LITERALLY, "ls-files", *options, "-z", "--", *files).split("\0")) - {""}


def _unified(old: Mapping[str, bytes], new: Mapping[str, bytes], prefix: str) -> bytes:
    return b"".join(line for file in sorted(new) for line in _file_diff(prefix + file, old[file], new[file]))


def _file_diff(path: str, old: bytes, new: bytes) -> Iterator[bytes]:
    names = [f"{side}/{path}" for side in "ab"]
    before, after = (
        os.fsencode(json.dumps(one, ensure_ascii=False) if re.search(r'[\s"\\]', one) else one)
        for one in names
    )
    yield b"diff --git %s %s\n" % (before, after)
    for line in difflib.diff_bytes(
        difflib.unified_diff, _LINE.findall(old), _LINE.findall(new), before, after
    ):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
