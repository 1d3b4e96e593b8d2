"""The report for programs."""

import json
from pathlib import Path

import msgspec

from dshrig.errors import InputError
from dshrig.reports.files import write_atomically
from dshrig.reports.model import FORMAT, Report

_REMEDY = "Name a file that `dshrig gate --json` or `dshrig check --json` wrote."


def write_json(report: object, path: Path) -> None:
    text = json.dumps(msgspec.to_builtins(report), ensure_ascii=False, indent=2)
    # JavaScript strings can hold lone surrogates, which strict JSON readers refuse even when escaped.
    write_atomically(path, f"{text}\n".encode("utf-8", "replace"))


def read_report(path: Path) -> Report:
    try:
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path} ({error.strerror}). {_REMEDY}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON ({error}). {_REMEDY}") from error
    version = document.get("format") if isinstance(document, dict) else None
    if not isinstance(version, int) or version < 1:
        raise InputError(f"{path} has no `format` number, so it is not a dshrig report. {_REMEDY}")
    if version > FORMAT:
        raise InputError(f"{path} has format {version} and this dshrig reads up to {FORMAT}. Upgrade dshrig.")
    try:
        return msgspec.convert(document, Report)
    except msgspec.ValidationError as error:
        raise InputError(f"{path} is not a whole report ({error}). {_REMEDY}") from error
