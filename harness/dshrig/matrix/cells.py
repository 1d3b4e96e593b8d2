"""From what the gate said of a plugin to its cell."""

from msgspec.structs import replace

from dshrig.checks.load import version_gate
from dshrig.reports.matrix import Cell, CellVerdict
from dshrig.reports.model import PluginResult


def unknown_cell(plugin: str, host: str, reason: str) -> Cell:
    return Cell(plugin=plugin, host=host, verdict="unknown", reason=reason)


def cell_of(result: PluginResult, host: str, baseline: str | None) -> Cell:
    errors = _error_rules(result)
    verdict: CellVerdict = "refused" if version_gate.RULE.id in errors else "broken" if errors else "pass"
    return Cell(
        plugin=result.name,
        host=host,
        verdict=result.verdict if result.verdict in ("flaky", "unknown") else verdict,
        reason=result.reason,
        # A picture's path means nothing on another machine. The cell holds the picture itself.
        findings=[replace(one, screenshot=None) for one in result.findings if one.seen_on != "baseline"],
        compared_with=baseline,
        works_if_admitted=result.works_if_admitted,
        screenshot=result.screenshot,
    )


def is_final(result: PluginResult) -> bool:
    """Whether another run could be expected to say the same."""
    if version_gate.RULE.id in _error_rules(result):
        return result.works_if_admitted is not None
    return result.verdict not in ("flaky", "unknown")


def _error_rules(result: PluginResult) -> set[str]:
    return {finding.rule for finding in result.findings if finding.severity == "error"}
