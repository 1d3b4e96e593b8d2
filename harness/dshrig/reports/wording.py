"""The phrases and orderings that every form of a report shares."""

from collections import Counter
from collections.abc import Hashable, Iterable

from dshrig.reports.model import Check, Finding, HostSummary, PluginResult, Report, SurfaceUse, Verdict

WORST_FIRST: tuple[Verdict, ...] = ("regressed", "refused", "flaky", "unknown", "broken", "fixed", "pass")
_SEEN_ON = {"target": "", "both": " (on both hosts)", "baseline": " (on the baseline only)"}


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def worst_first(plugins: list[PluginResult]) -> list[PluginResult]:
    return sorted(plugins, key=lambda plugin: (WORST_FIRST.index(plugin.verdict), plugin.name))


def errors_first(findings: list[Finding]) -> list[Finding]:
    """Within a severity, what is new on the target comes before what was there already."""
    return sorted(findings, key=lambda found: (found.severity != "error", [*_SEEN_ON].index(found.seen_on)))


def by_cause(findings: list[Finding]) -> dict[Hashable, list[Finding]]:
    """One explanation serves all findings with the same key, in whichever place or plugin."""
    groups: dict[Hashable, list[Finding]] = {}
    for finding in errors_first(findings):
        groups.setdefault((finding.rule, finding.message, finding.advice), []).append(finding)
    return groups


def finding_label(finding: Finding) -> str:
    """The rule, the place, and the hosts it was seen on where that is not just the target."""
    where = f"  {place(finding)}" if finding.file else ""
    return f"{finding.rule}{where}{_SEEN_ON[finding.seen_on]}"


def finding_text(finding: Finding) -> str:
    return f"{finding.severity} {finding_label(finding)}\n{finding.message}\nNext: {finding.advice}"


def place(finding: Finding) -> str:
    return f"{finding.file}:{finding.line}" if finding.line else finding.file or ""


def coverage(plugin: PluginResult, registering: tuple[str, ...] = ("pass",)) -> str:
    """How much of it was seen. Where no surface is listed, what it registered, under these verdicts."""
    parts = []
    if plugin.surfaces:
        used = sum(not one.unused for one in plugin.surfaces)
        parts.append(f"{used} of {counted(len(plugin.surfaces), 'surface')} used")
    elif plugin.verdict in registering:
        counts = [counted(len(names), kind) for kind, names in plugin.contributions.items() if names]
        parts.append(", ".join(counts) or "no contribution seen")
    return "; ".join([*parts, *host_uses(plugin)])


def host_uses(plugin: PluginResult) -> list[str]:
    uses = plugin.host_uses
    return [f"{uses.checked} of {counted(uses.found, 'host use')} checked"] if uses and uses.found else []


def unused(surfaces: list[SurfaceUse]) -> list[str]:
    """A sentence for each reason."""
    names: dict[str, list[str]] = {}
    for one in surfaces:
        if one.unused:
            names.setdefault(one.unused, []).append(f"{one.kind} {one.name}")
    return [f"{', '.join(those)}: {reason}." for reason, those in names.items()]


def rules_not_run(checks: list[Check]) -> dict[str, list[str]]:
    """By reason."""
    rules: dict[str, list[str]] = {}
    for check in checks:
        if not check.ran:
            rules.setdefault(check.reason or "no reason was recorded", []).append(check.rule)
    return rules


def meanings(command: str) -> dict[Verdict, str]:
    return {
        "regressed": "it has an error, or has lost something, that it had not before",
        "refused": "the host's version gate rejects it",
        "flaky": "repeated trials disagree",
        "unknown": "it could not be judged",
        "broken": "the same errors on both hosts" if command == "gate" else "it has an error or a loss there",
        "fixed": "errors on the baseline only",
        "pass": "no check found an error",
    }


def tally(verdicts: Iterable[Verdict], noun: str) -> str:
    counts = Counter(verdicts)
    listed = ", ".join(f"{counts[verdict]} {verdict}" for verdict in WORST_FIRST if counts[verdict])
    return f"{listed} out of {counted(counts.total(), noun)}" if listed else f"no {noun} was judged"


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
    plugins = tally((plugin.verdict for plugin in report.plugins), "plugin")
    not_run = sum(not check.ran for check in report.checks)
    reused = f" and {report.reused} reused" if report.reused else ""
    gaps = f"; {counted(not_run, 'check')} did not run" if not_run else ""
    cost = f"{counted(report.trials, 'trial')}{reused}, {report.seconds:.1f} s"
    return f"{answer(report)}: {plugins}{gaps} ({cost})."


def answer(report: Report) -> str:
    judged = bool(report.plugins) and report.exit_code == 0
    if report.command == "check":
        if report.exit_code == 1:
            return f"Not ready for {report.target}"
        return f"No errors on {report.target}" if judged else f"Cannot tell what works on {report.target}"
    move = f"from {report.baseline} to {report.target}"
    if report.exit_code == 1:
        return f"Not safe to move {move}"
    return f"Nothing got worse {move}" if judged else f"Cannot tell whether it is safe to move {move}"
