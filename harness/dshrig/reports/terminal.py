"""The report for a person. Its own characters are ASCII, which every console can show."""

from collections.abc import Hashable

from rich.console import Console

from dshrig.reports import next_steps, wording
from dshrig.reports.matrix import Matrix
from dshrig.reports.model import Finding, HostSummary, PluginResult, Report, Verdict
from dshrig.reports.page import Page
from dshrig.reports.plan import Section, plan_sections

VERDICT_STYLES: dict[Verdict, str] = {
    "regressed": "bold red",
    "refused": "bold red",
    "flaky": "bold magenta",
    "unknown": "bold yellow",
    "broken": "red",
    "fixed": "green",
    "pass": "green",
}
EXIT_STYLES = {0: "bold green", 1: "bold red", 3: "bold yellow"}
_LABEL_WIDTH = 11


class FindingPrinter:
    """Explains each cause once, below all its places in the first plugin that has it."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self._explained_under: dict[Hashable, str] = {}

    def show(self, heading: str, findings: list[Finding]) -> None:
        for cause, group in wording.by_cause(findings).items():
            for finding in group:
                self._page.line(
                    (f"  {finding.severity:<6}", "red" if finding.severity == "error" else "yellow"),
                    (wording.finding_label(finding), "cyan"),
                )
            if cause in self._explained_under:
                self._page.paragraph(" " * 8, f"The same as for {self._explained_under[cause]}, above.")
            else:
                self._explained_under[cause] = heading
                self._page.paragraph(" " * 8, group[0].message)
                self._page.paragraph(" " * 8 + "Next: ", group[0].advice, lead_style="bold")


def show_report(report: Report, console: Console, *, verbose: bool = False) -> None:
    page = Page(console)
    for host in report.hosts:
        page.paragraph(padded(_role(report, host)), wording.host_label(host), lead_style="bold")
    _show_plugins(page, report.plugins, is_brief=report.plan is not None and not verbose)
    page.line()
    for host in report.hosts:
        show_host_caveats(page, _role(report, host), "", host, verbose=verbose)
    show_coverage(page, report, verbose=verbose)
    steps = [] if report.plan else next_steps.for_report(report)
    show_ending(page, wording.conclusion(report), report.exit_code, steps)
    for section in plan_sections(report):
        _show_section(page, section)


def _show_section(page: Page, section: Section) -> None:
    page.line()
    page.paragraph("", section.title, "bold")
    for number, item in enumerate(section.items, 1):
        page.paragraph(f"  {number}. " if section.is_ordered else "  - ", item.text)
        for command in item.commands:
            page.line((f"       {command}", "cyan"))


def padded(word: str) -> str:
    return word.ljust(_LABEL_WIDTH)


def _role(report: Report, host: HostSummary) -> str:
    return "Host" if report.command == "check" else host.role.capitalize()


def _show_plugins(page: Page, plugins: list[PluginResult], *, is_brief: bool) -> None:
    findings = FindingPrinter(page)
    after_details = True
    for plugin in wording.worst_first(plugins):
        has_details = not is_brief and bool(
            plugin.reason or plugin.doubt or plugin.findings or wording.unused(plugin.surfaces)
        )
        if has_details or after_details:
            page.line()
        after_details = has_details
        page.line(
            (padded(plugin.verdict.upper()), VERDICT_STYLES[plugin.verdict]),
            (plugin.name, "bold"),
            (f" {plugin.version}".rstrip(), ""),
            (f"  ({seen})" if (seen := wording.coverage(plugin)) else "", "dim"),
        )
        if is_brief:
            continue
        if plugin.reason:
            page.paragraph("  ", plugin.reason)
        if plugin.doubt and plugin.doubt not in (plugin.reason or ""):
            page.paragraph("  Not fully checked: ", plugin.doubt, lead_style="bold yellow")
        findings.show(plugin.name, plugin.findings)
        for sentence in wording.unused(plugin.surfaces):
            page.paragraph("  Not used: ", sentence, lead_style="bold")
        for path in wording.screenshots(plugin):
            page.line(("  Screenshot: ", "bold"), (path, ""))


def show_host_caveats(page: Page, label: str, prefix: str, host: HostSummary, *, verbose: bool) -> None:
    if host.problem:
        text = f"{prefix}Nothing could be judged on it. {host.problem}"
        page.paragraph(padded(label), text, "yellow", lead_style="bold")
    repairs = host.notes
    if repairs and not verbose:
        repairs = [f"{wording.counted(len(repairs), 'note')} on its own faults and repairs (see --verbose)."]
    for note in filter(None, (wording.mixed_versions(host), *repairs)):
        page.paragraph(padded(label), prefix + note, lead_style="bold")


def show_coverage(page: Page, result: Report | Matrix, *, verbose: bool) -> None:
    for note in result.notes:
        page.paragraph(padded("Note"), note, lead_style="bold")
    ran = [check.rule for check in result.checks if check.ran]
    listed = ", ".join(ran) if verbose else f"{wording.counted(len(ran), 'rule')} (see --verbose)"
    page.paragraph(padded("Checked"), listed if ran else "Nothing.", lead_style="bold")
    for reason, rules in wording.rules_not_run(result.checks).items():
        page.paragraph(padded("Not run"), f"{', '.join(rules)}: {reason}", lead_style="bold yellow")
    if result.isolation:
        page.paragraph(padded("Isolation"), "; ".join(result.isolation), lead_style="bold")
    else:
        page.paragraph(padded("Isolation"), "None was in force.", "yellow", lead_style="bold")


def show_ending(page: Page, conclusion: str, exit_code: int, steps: list[next_steps.Step]) -> None:
    page.line()
    page.paragraph("", conclusion, EXIT_STYLES[exit_code])
    if steps:
        page.line()
        page.line(("What to do", "bold"))
    for number, step in enumerate(steps, 1):
        page.paragraph(f"  {number}. ", step.text)
        for subject in step.subjects:
            page.line((f"       {subject}", "cyan"))
