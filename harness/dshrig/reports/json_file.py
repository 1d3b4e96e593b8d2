"""The report for programs."""

import json
from pathlib import Path

import msgspec

from dshrig.errors import InputError
from dshrig.reports import matrix
from dshrig.reports.files import write_atomically
from dshrig.reports.model import FORMAT, Report
from dshrig.user_files import parse_json, read_text

_REMEDY = "Name a file that `dshrig gate`, `check` or `matrix` wrote with --json."
MAX_FILE_BYTES = 512 * 2**20


def write_json(report: object, path: Path) -> None:
    text = json.dumps(msgspec.to_builtins(report), ensure_ascii=False, indent=2)
    # JavaScript strings can hold lone surrogates, which strict JSON readers refuse even when escaped.
    write_atomically(path, f"{text}\n".encode("utf-8", "replace"))


def read_any(path: Path) -> Report | matrix.Matrix:
    document = parse_json(read_text(path, MAX_FILE_BYTES), path)
    version = document.get("format") if isinstance(document, dict) else None
    if not isinstance(version, int) or version < 1:
        raise InputError(f"{path} has no `format` number, so it is not a dshrig report. {_REMEDY}")
    is_matrix = document.get("command") == "matrix"
    newest = matrix.FORMAT if is_matrix else FORMAT
    if version > newest:
        raise InputError(f"{path} has format {version} and this dshrig reads up to {newest}. Upgrade dshrig.")
    try:
        return msgspec.convert(document, matrix.Matrix) if is_matrix else msgspec.convert(document, Report)
    except msgspec.ValidationError as error:
        raise InputError(f"{path} is not a whole report ({error}). {_REMEDY}") from error
