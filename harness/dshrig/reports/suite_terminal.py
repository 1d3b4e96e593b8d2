"""A suite's report for people."""

from collections import defaultdict
from collections.abc import Sequence

from rich.console import Console

from dshrig.replay.model import Checked, Requirement, SuiteReport
from dshrig.reports.page import Page

_INDENT = " " * 7


def show_requirements(requirements: Sequence[Requirement], console: Console) -> None:
    page = Page(console)
    for one in requirements:
        origin = one.source + ", second tier" * (one.tier == 2)
        page.line((one.id, "bold"), (f"  {one.statement}", ""), (f"  ({origin})", "dim"))


def show_suite_report(report: SuiteReport, console: Console) -> None:
    page = Page(console)
    page.line((f"The {report.suite} suite on {report.subject}", "bold"))
    _show_skips(page, report.having("skip"))
    if tolerated := report.having("fail", tolerated=True):
        page.line()
        for one in tolerated:
            page.line(("known  ", "yellow"), (one.id, ""))
    # What decides the run comes last, where the eye is.
    for one in sorted(report.having("fail"), key=report.fails_on):
        _show_failure(page, one, ("fail   ", "red") if report.fails_on(one) else ("note   ", "yellow"))
    for entry in report.bad_entries:
        page.line()
        page.line((f"{entry.kind:6} ", "red"), (entry.id, "bold"))
        page.paragraph(_INDENT, entry.advice)
    page.line()
    if report.problem:
        page.paragraph("Could not be judged: ", report.problem, lead_style="bold yellow")
    if any(one.tier == 2 for one in report.requirements):
        effect = "" if report.strict else " (fails only with --strict)"
        page.line((f"First tier, the original design: {_tier(report, 1)}", ""))
        page.line((f"Second tier, what dshrig adds{effect}: {_tier(report, 2)}", ""))
    page.line((_totals(report), "bold green" if report.exit_code == 0 else "bold"))


def _show_skips(page: Page, skipped: Sequence[Checked]) -> None:
    by_reason = defaultdict(list)
    for one in skipped:
        by_reason[one.message].append(one.id)
    for reason, ids in by_reason.items():
        page.line()
        page.paragraph("skip   ", reason or "No reason was given.", lead_style="yellow")
        # A paragraph is cut short after some lines, and every skip has to be seen.
        for start in range(0, len(ids), 3):
            page.line((_INDENT + "  ".join(ids[start : start + 3]), "dim"))


def _show_failure(page: Page, failed: Checked, label: tuple[str, str]) -> None:
    page.line()
    page.line(label, (failed.id, "bold"), ("  second tier" * (failed.tier == 2), "dim"))
    page.paragraph(_INDENT, failed.statement)
    page.paragraph(f"{_INDENT}actual:   ", failed.actual or "")
    page.paragraph(f"{_INDENT}expected: ", failed.expected or "")
    page.line((f"{_INDENT}source:   {failed.source}", ""))
    page.line((f"{_INDENT}repeat:   {failed.repeat}", ""))


def _tier(report: SuiteReport, tier: int) -> str:
    results = [one.result for one in report.requirements if one.tier == tier]
    return f"{results.count('pass')} of {len(results)} passed"


def _totals(report: SuiteReport) -> str:
    counts = [f"{len(report.having('pass'))} passed", f"{len(report.having('fail'))} failed"]
    others = {
        "failed as expected": report.having("fail", tolerated=True),
        "skipped": report.having("skip"),
        "wrongly listed as expected to fail": report.bad_entries,
    }
    counts += [f"{len(found)} {what}" for what, found in others.items() if found]
    return f"{', '.join(counts)} in {report.seconds:.1f} s"
