"""Run a requirement suite and deliver its report: what the commands that run suites share."""

from collections.abc import Callable, Sequence
from pathlib import Path

from dshrig.base.errors import InputError
from dshrig.base.progress import Progress
from dshrig.cli.display import OutputConsole, progress_display
from dshrig.cli.outputs import Outputs
from dshrig.replay.baseline import read_baseline
from dshrig.replay.model import FORMAT
from dshrig.replay.suite import Suite, list_requirements, run_suite
from dshrig.reports.json_file import write_json
from dshrig.reports.suite_junit import write_suite_junit
from dshrig.reports.suite_terminal import show_requirements, show_suite_report


def list_suite(
    folder: Path,
    only: Sequence[str],
    expected_failures: Path | None,
    json_file: Path | None,
    junit_file: Path | None,
) -> int:
    if junit_file:
        raise InputError("--list runs nothing, so there is no JUnit report. Leave out one of the two.")
    Outputs(json_file).claim([expected_failures])
    requirements = list_requirements(Suite(folder=folder), _split(only))
    if json_file:
        write_json({"format": FORMAT, "suite": folder.name, "requirements": requirements}, json_file)
    show_requirements(requirements, OutputConsole())
    return 0


def check_suite(
    prepare: Callable[[Progress], Suite],
    only: Sequence[str],
    expected_failures: Path | None,
    json_file: Path | None,
    junit_file: Path | None,
) -> int:
    """Return the exit code. `prepare` may be slow, so it is called once the files have been checked."""
    # Read first: with two names swapped, the list would be removed as an earlier report.
    listed = read_baseline(expected_failures) if expected_failures else {}
    outputs = Outputs(json_file, junit_file)
    outputs.claim([expected_failures])
    with progress_display() as progress:
        suite = prepare(progress)
        progress(f"Checking {suite.subject}")
        report = run_suite(suite, _split(only), listed)
    outputs.deliver(report, show_suite_report, junit=write_suite_junit)
    return report.exit_code


def _split(only: Sequence[str]) -> list[str]:
    return [part for value in only for part in value.split(",")]
