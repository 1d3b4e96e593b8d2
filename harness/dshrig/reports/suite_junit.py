"""A suite's report for CI servers: one test case a requirement."""

from pathlib import Path

from dshrig.replay.model import Checked, SuiteReport
from dshrig.reports.junit import add_element, new_suite, write_suite


def write_suite_junit(report: SuiteReport, path: Path) -> None:
    suite = new_suite(f"{report.suite} suite on {report.subject}")
    classname = f"dshrig.{report.suite}"
    if report.problem:
        case = add_element(suite, "testcase", classname=classname, name=report.subject)
        add_element(case, "error", report.problem, message=report.problem)
    for one in report.requirements:
        case = add_element(suite, "testcase", classname=classname, name=one.id, time=f"{one.seconds:.3f}")
        if one.tolerated:
            add_element(case, "skipped", _details(one), message="Failed, as expected")
        elif report.fails_on(one):
            add_element(case, "failure", _details(one), message=one.message.partition("\n")[0])
        elif one.result == "fail":
            add_element(case, "skipped", _details(one), message="Failed, in the second tier")
        elif one.result == "skip":
            add_element(case, "skipped", message=one.message)
    for entry in report.bad_entries:
        case = add_element(suite, "testcase", classname="dshrig.expected-failures", name=entry.id)
        add_element(case, "failure", type=entry.kind, message=entry.advice)
    write_suite(suite, report.seconds, path)


def _details(failed: Checked) -> str:
    return (
        f"{failed.statement}\nactual: {failed.actual}\nexpected: {failed.expected}\n"
        f"source: {failed.source}\nrepeat: {failed.repeat}"
    )
