"""The report for a person. Its own characters are ASCII, which every console can show."""

from rich.console import Console

from dshrig.reports import wording
from dshrig.reports.model import Check, Finding, HostSummary, PluginResult, Report, Verdict
from dshrig.reports.page import Page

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


def show_report(report: Report, console: Console) -> None:
    page = Page(console)
    for host in report.hosts:
        page.paragraph(padded(_role(report, host)), wording.host_label(host), lead_style="bold")
    _show_plugins(page, report.plugins)
    _show_caveats(page, report)
    _show_coverage(page, report)
    page.line()
    page.paragraph("", wording.conclusion(report), EXIT_STYLES[report.exit_code])


def padded(word: str) -> str:
    return word.ljust(_LABEL_WIDTH)


def _role(report: Report, host: HostSummary) -> str:
    return "Host" if report.command == "check" else host.role.capitalize()


def _show_plugins(page: Page, plugins: list[PluginResult]) -> None:
    after_details = True
    for plugin in wording.worst_first(plugins):
        has_details = bool(plugin.reason or plugin.findings)
        if has_details or after_details:
            page.line()
        after_details = has_details
        page.line(
            (padded(plugin.verdict.upper()), VERDICT_STYLES[plugin.verdict]),
            (plugin.name, "bold"),
            (f" {plugin.version}".rstrip(), ""),
            (f"  ({wording.contributions(plugin)})" if plugin.verdict == "pass" else "", "dim"),
        )
        if plugin.reason:
            page.paragraph("  ", plugin.reason)
        for finding in wording.errors_first(plugin.findings):
            show_finding(page, finding)
        for path in wording.screenshots(plugin):
            page.line(("  Screenshot: ", "bold"), (path, ""))


def show_finding(page: Page, finding: Finding) -> None:
    page.line(
        (f"  {finding.severity:<6}", "red" if finding.severity == "error" else "yellow"),
        (wording.finding_label(finding), "cyan"),
    )
    page.paragraph(" " * 8, finding.message)
    page.paragraph(" " * 8 + "Next: ", finding.advice, lead_style="bold")


def show_not_run(page: Page, checks: list[Check]) -> None:
    for reason, rules in wording.rules_not_run(checks).items():
        page.paragraph(padded("Not run"), f"{', '.join(rules)}: {reason}", lead_style="bold yellow")


def _show_caveats(page: Page, report: Report) -> None:
    caveats: list[tuple[str, str, str]] = []
    for host in report.hosts:
        role = _role(report, host)
        if host.problem:
            caveats.append((role, f"Nothing could be judged on it. {host.problem}", "yellow"))
        caveats += [(role, note, "") for note in (wording.mixed_versions(host), *host.notes) if note]
    caveats += [("Note", note, "") for note in report.notes]
    if caveats:
        page.line()
    for label, text, style in caveats:
        page.paragraph(padded(label), text, style, lead_style="bold")


def _show_coverage(page: Page, report: Report) -> None:
    page.line()
    ran = ", ".join(check.rule for check in report.checks if check.ran)
    page.paragraph(padded("Checked"), ran or "Nothing.", lead_style="bold")
    show_not_run(page, report.checks)
    if report.isolation:
        page.paragraph(padded("Isolation"), "; ".join(report.isolation), lead_style="bold")
    else:
        page.paragraph(padded("Isolation"), "None was in force.", "yellow", lead_style="bold")
