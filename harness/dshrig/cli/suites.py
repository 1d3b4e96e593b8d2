"""Run a requirement suite and deliver its report: what the commands that run suites share."""

from collections.abc import Callable
from pathlib import Path

from dshrig.base.errors import InputError
from dshrig.base.progress import Progress
from dshrig.cli.display import OutputConsole, progress_display
from dshrig.cli.options import SuiteOptions
from dshrig.cli.outputs import Outputs
from dshrig.replay.baseline import read_baseline
from dshrig.replay.model import FORMAT
from dshrig.replay.suite import Suite, list_requirements, run_suite
from dshrig.reports.json_file import write_json
from dshrig.reports.suite_junit import write_suite_junit
from dshrig.reports.suite_terminal import show_requirements, show_suite_report


def list_suite(folder: Path, asked: SuiteOptions) -> int:
    if asked.junit_file:
        raise InputError("--list runs nothing, so there is no JUnit report. Leave out one of the two.")
    Outputs(asked.json_file).claim([asked.expected_failures])
    requirements = list_requirements(Suite(folder=folder), asked.chosen)
    if asked.json_file:
        write_json({"format": FORMAT, "suite": folder.name, "requirements": requirements}, asked.json_file)
    show_requirements(requirements, OutputConsole())
    return 0


def check_suite(prepare: Callable[[Progress], Suite], asked: SuiteOptions) -> int:
    """Return the exit code. `prepare` may be slow, so it is called once the files have been checked."""
    # Read first: with two names swapped, the list would be removed as an earlier report.
    listed = read_baseline(asked.expected_failures) if asked.expected_failures else {}
    outputs = Outputs(asked.json_file, asked.junit_file)
    outputs.claim([asked.expected_failures])
    with progress_display() as progress:
        suite = prepare(progress)
        progress(f"Checking {suite.subject}")
        report = run_suite(suite, asked.chosen, listed)
    outputs.deliver(report, show_suite_report, junit=write_suite_junit)
    return report.exit_code
