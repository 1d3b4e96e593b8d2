"""Report files: a path holds this run's whole report, and never a part or an earlier one."""

import os
import re
import tempfile
import uuid
from collections.abc import Iterable
from contextlib import suppress
from itertools import combinations
from pathlib import Path

from dshrig.base.errors import InputError

# `--json plugin.tgz`, typed as if the option were a switch, must not cost the user the plugin.
_SOURCE_ENDINGS = (
    *(".tgz", ".tar.gz", ".tar", ".toml", ".yml", ".yaml"),
    *(".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".py"),
)
# How each form begins: JSON, JUnit, the page and Markdown.
_REPORT_START = re.compile(
    r'\A\{\s*"format": \d|<testsuites name="dshrig"|<meta name="generator" content="dshrig">|\A## [✅❌⚠]'
)
_START_BYTES = 1024


def claim_paths(paths: list[Path], inputs: Iterable[str | Path | None] = ()) -> None:
    """Refuse a path that cannot take a report, and remove an earlier run's so it cannot pass for this one."""
    read = [path for path in inputs if path]
    refusals = []
    for path in paths:
        try:
            _refuse_input(path, read)
            _clear(path)
        except InputError as refusal:
            refusals.append(refusal)
    if refusals:
        raise refusals[0]
    for one, other in combinations(paths, 2):
        if one.resolve() == other.resolve():
            raise InputError(f"Two options both name {one}. Give each report a file of its own.")


def _refuse_input(path: Path, inputs: list[str | Path]) -> None:
    remedy = "Give the report a name of its own."
    if path.name.lower().endswith(_SOURCE_ENDINGS) or path.name.lower() == "package.json":
        raise InputError(f"{path} is named like a plugin, its code or its settings. {remedy}")
    for other in inputs:
        with suppress(OSError):
            if path.is_file() and path.samefile(os.path.expanduser(other)):  # noqa: PTH111
                raise InputError(f"{path} is read by this command. {remedy}")


def _clear(path: Path) -> None:
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is a folder or a device. Name a file to write the report to.")
        real = path.resolve()
        real.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=real.parent).close()
        # Any other file may be a slip of the hand, and stays until there is a report to take its place.
        if real.is_file() and _is_report(real):
            real.unlink()
    except OSError as error:
        raise InputError(
            f"Cannot write a report to {path} ({error.strerror}). Name a file in a folder you can write to."
        ) from error


def _is_report(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(_REPORT_START.search(file.read(_START_BYTES).decode(errors="replace")))


def write_atomically(path: Path, content: bytes) -> None:
    real = path.resolve()
    real.parent.mkdir(parents=True, exist_ok=True)
    # Not mkstemp: its files are private, and a CI step under another user has to read this one.
    draft = real.with_name(f".dshrig-{uuid.uuid4().hex}.tmp")
    try:
        draft.write_bytes(content)
        draft.replace(real)
    finally:
        draft.unlink(missing_ok=True)
