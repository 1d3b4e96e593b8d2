"""The report for programs."""

import json
import re
from pathlib import Path

import msgspec

from dshrig.base.errors import InputError
from dshrig.inputs.user_files import read_utf8
from dshrig.reports import matrix
from dshrig.reports.files import write_atomically
from dshrig.reports.model import FORMAT, Report

_REMEDY = "Name a file that `dshrig gate`, `check` or `matrix` wrote with --json."
MAX_FILE_BYTES = 512 * 2**20
# Group 1 is half a pair. Whole pairs and escaped backslashes are matched only to be stepped over.
_SURROGATES = re.compile(rb"\\(?:ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(ud[89a-f][0-9a-f]{2})|\\)", re.I)


class _Heading(msgspec.Struct):
    format: int = 0
    command: str = ""


def write_json(report: object, path: Path) -> None:
    # Asked to indent, `json` leaves its fast encoder for one in Python.
    text = json.dumps(msgspec.to_builtins(report), ensure_ascii=False)
    # JavaScript strings can hold lone surrogates, which strict JSON readers refuse even when escaped.
    write_atomically(path, msgspec.json.format(text.encode("utf-8", "replace"), indent=2) + b"\n")


def read_any(path: Path) -> Report | matrix.Matrix:
    """Decodes straight into the model: as plain Python objects, JSON can take forty times its size."""
    content = read_utf8(path, MAX_FILE_BYTES)
    if re.search(rb"\\u[dD][89a-fA-F]", content):
        content = _SURROGATES.sub(lambda escape: b"?" if escape[1] else escape[0], content)
    try:
        return _decode(content, path)
    except msgspec.ValidationError as error:
        raise InputError(f"{path} is not a whole report ({error}). {_REMEDY}") from error
    except msgspec.DecodeError as error:
        raise InputError(f"{path} is not valid JSON ({error}). {_REMEDY}") from error
    except RecursionError as error:
        raise InputError(f"{path} is too deep to be a dshrig report. {_REMEDY}") from error


def _decode(content: bytes, path: Path) -> Report | matrix.Matrix:
    try:
        heading = msgspec.json.decode(content, type=_Heading)
    except msgspec.ValidationError:
        heading = _Heading()
    if heading.format < 1:
        raise InputError(f"{path} has no `format` number, so it is not a dshrig report. {_REMEDY}")
    is_matrix = heading.command == "matrix"
    newest = matrix.FORMAT if is_matrix else FORMAT
    if heading.format > newest:
        raise InputError(
            f"{path} has format {heading.format} and this dshrig reads up to {newest}. Upgrade dshrig."
        )
    if is_matrix:
        return msgspec.json.decode(content, type=matrix.Matrix)
    return msgspec.json.decode(content, type=Report)
