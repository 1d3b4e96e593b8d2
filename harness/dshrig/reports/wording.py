"""The phrases and orderings that every form of a report shares."""

from collections import Counter

from dshrig.reports.model import Finding, HostSummary, PluginResult, Report, Verdict

WORST_FIRST: tuple[Verdict, ...] = ("regressed", "refused", "flaky", "unknown", "broken", "fixed", "pass")
_SEEN_ON = {"target": "", "both": " (on both hosts)", "baseline": " (on the baseline only)"}


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def worst_first(plugins: list[PluginResult]) -> list[PluginResult]:
    return sorted(plugins, key=lambda plugin: (WORST_FIRST.index(plugin.verdict), plugin.name))


def errors_first(findings: list[Finding]) -> list[Finding]:
    """Within a severity, what is new on the target comes before what was there already."""
    return sorted(findings, key=lambda found: (found.severity != "error", [*_SEEN_ON].index(found.seen_on)))


def finding_label(finding: Finding) -> str:
    """The rule, the place, and the hosts it was seen on where that is not just the target."""
    place = f"  {finding.file}" if finding.file else ""
    line = f":{finding.line}" if finding.file and finding.line else ""
    return f"{finding.rule}{place}{line}{_SEEN_ON[finding.seen_on]}"


def screenshots(plugin: PluginResult) -> list[str]:
    return sorted({finding.screenshot for finding in plugin.findings if finding.screenshot})


def host_label(host: HostSummary) -> str:
    if host.version is None:
        return f"{host.requested} (not available)"
    details = [
        host.source,
        host.revision and f"revision {host.revision}",
        host.node and f"Node {host.node}",
        host.requested != host.version and f"asked for {host.requested}",
    ]
    known = ", ".join(detail for detail in details if detail)
    return f"{host.version} ({known})" if known else host.version


def mixed_versions(host: HostSummary) -> str | None:
    """Version ranges let an installation mix releases, so its label alone can mislead."""
    versions = [version for name, version in host.packages.items() if name.startswith("@deepseek-ai/dsh")]
    others = Counter(version for version in versions if version != host.version)
    if not others:
        return None
    spread = ", ".join(f"{number} at {version}" for version, number in others.most_common())
    return f"Not all {len(versions)} @deepseek-ai/dsh* packages are {host.version}: {spread}."


def conclusion(report: Report) -> str:
    """One sentence that answers the question the command asks."""
    verdicts = Counter(plugin.verdict for plugin in report.plugins)
    tally = ", ".join(f"{verdicts[verdict]} {verdict}" for verdict in WORST_FIRST if verdicts[verdict])
    plugins = f"{tally} out of {counted(len(report.plugins), 'plugin')}" if tally else "no plugin was judged"
    not_run = sum(not check.ran for check in report.checks)
    gaps = f"; {counted(not_run, 'check')} did not run" if not_run else ""
    return f"{_answer(report)}: {plugins}{gaps} ({counted(report.trials, 'trial')}, {report.seconds:.1f} s)."


def _answer(report: Report) -> str:
    judged = bool(report.plugins) and report.exit_code == 0
    if report.command == "check":
        if report.exit_code == 1:
            return f"Not ready for {report.target}"
        return f"No errors on {report.target}" if judged else f"Cannot tell what works on {report.target}"
    move = f"from {report.baseline} to {report.target}"
    if report.exit_code == 1:
        return f"Not safe to move {move}"
    return f"Nothing got worse {move}" if judged else f"Cannot tell whether it is safe to move {move}"
