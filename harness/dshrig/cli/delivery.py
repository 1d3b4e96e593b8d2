"""Hand a finished report to the user, in each form that was asked for."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from dshrig.cli.display import OutputConsole
from dshrig.reports.json_file import write_json
from dshrig.reports.redaction import redacted

AnyReport = TypeVar("AnyReport")


def deliver(
    report: AnyReport,
    json_file: Path | None,
    junit_file: Path | None,
    write_junit: Callable[[AnyReport, Path], None],
    show: Callable[[AnyReport, OutputConsole], None],
) -> None:
    report = redacted(report)
    # A fault in one form of the report must not cost the user the other.
    try:
        if json_file:
            write_json(report, json_file)
        if junit_file:
            write_junit(report, junit_file)
    finally:
        show(report, OutputConsole())
