"""What can be done with a supervisor's records without knowing their format."""

import re
import stat
from pathlib import Path

import pytest

from dshrig_conformance.waiting import within


def read_records(state_dir: Path) -> dict[Path, bytes]:
    """Every file that has content."""
    while True:
        try:
            files = [path for path in state_dir.rglob("*") if path.is_file() and path.stat().st_size]
            return {path: path.read_bytes() for path in files}
        except FileNotFoundError:
            # It was renamed into place meanwhile.
            continue


def new_records(state_dir: Path, before: dict[Path, bytes]) -> dict[Path, bytes]:
    """A record may be written only after the child has started."""
    within(3, lambda: read_records(state_dir) != before)
    return {path: data for path, data in read_records(state_dir).items() if path not in before}


def replace_pid(state_dir: Path, old: int, new: int) -> None:
    """To the records, it is then as if `old` had been given to the process `new`."""
    number = re.compile(rf"(?<![0-9A-Za-z]){old}(?![0-9A-Za-z])")
    found = False
    for path, data in read_records(state_dir).items():
        text, in_text = number.subn(str(new), data.decode("latin-1"))
        name, in_name = number.subn(str(new), path.name)
        if in_text or in_name:
            path.unlink()
            path.with_name(name).touch(0o600)
            path.with_name(name).write_bytes(text.encode("latin-1"))
            found = True
    if not found:
        pytest.skip("No record holds the child's pid as decimal text, so its reuse cannot be staged.")


def is_open_to_others(record: Path, state_dir: Path) -> bool:
    folders = [folder for folder in record.parents if folder.is_relative_to(state_dir)]
    reachable = all(folder.stat().st_mode & (stat.S_IXGRP | stat.S_IXOTH) for folder in folders)
    return reachable and bool(record.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO))
