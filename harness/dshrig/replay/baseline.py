"""The expected-failures file: the ids of requirements that are known to fail."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from dshrig.base.errors import InputError
from dshrig.inputs.user_files import read_text
from dshrig.replay.model import BadEntry, Checked, Requirement

FORMAT = 1
_FORMAT_LINE = re.compile(r"format\s*[:=]?\s*(\d{1,9})")
# The report prints a word before each id, which may be pasted along with it.
_ENTRY = re.compile(r"(?:(?:fail|known)\s+)?([\w.-]+)")


def read_baseline(path: Path) -> dict[str, int]:
    """The line of each id, in lower case."""
    entries: dict[str, int] = {}
    # Ids are ASCII, so a comment may be in any code page.
    for number, line in enumerate(read_text(path, errors="replace").splitlines(), 1):
        text = line.partition("#")[0].strip().lower()
        if version := _FORMAT_LINE.fullmatch(text):
            if int(version[1]) != FORMAT:
                raise InputError(
                    f"{path} has format {version[1]}, and this dshrig reads format {FORMAT}. "
                    f"Upgrade dshrig, or correct line {number}."
                )
        elif entry := _ENTRY.fullmatch(text):
            entries.setdefault(entry[1], number)
        elif text:
            raise InputError(
                f"Line {number} of {path} is not a requirement's id: {line.strip()[:80]!r}. "
                "Write one id a line, and put # before a comment."
            )
    return entries


def bad_entries(
    listed: Mapping[str, int], known: Sequence[Requirement], results: Sequence[Checked]
) -> tuple[BadEntry, ...]:
    """An entry whose requirement was skipped or not selected may still be right."""
    ids = {one.id.lower() for one in known}
    passed = {one.id.lower() for one in results if one.result == "pass"}
    return tuple(
        BadEntry(entry, "stale" if entry in passed else "unknown", line)
        for entry, line in listed.items()
        if entry in passed or entry not in ids
    )
