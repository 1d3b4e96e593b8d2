"""A plugin as the check: the gate, from the good end to each host, so that silent breaks show too."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

from dshrig.base.errors import Unavailable
from dshrig.base.progress import Progress
from dshrig.bisect.check import Build, Check, Reading
from dshrig.bisect.model import Symptom
from dshrig.checks.registry import RULES
from dshrig.gate.request import DEFAULT_TIMEOUT_SECONDS, Request
from dshrig.gate.run import run_gate
from dshrig.plugins.sources import locate
from dshrig.reports.model import Finding, Report

_STOPS_NOTHING = ("version-gate", "stdout-write", "stray-write", "leftover", "unclean-exit")
_READING_THE_PACKAGE = ("bom", "packaging", "import-failed")
_FOUND_AFTER_THE_START = {"lost-contribution", *(rule.id for rule in RULES if rule.stage)}
_IN_THE_PAGE = {rule.id for rule in RULES if rule.stage == "browser"}


@dataclass(frozen=True)
class GateReading(Reading):
    # Why a rule did not run, by its id.
    unchecked: tuple[tuple[str, str | None], ...] = ()


class PluginCheck(Check):
    def __init__(self, request: Request, progress: Progress) -> None:
        # A plugin that is not there is refused now, and not after two builds.
        locate(*request.plugins)
        self._request = request
        self._progress = progress

    def read_ends(self, good: Build, bad: Build) -> tuple[Reading, Reading]:
        self._request = replace(self._request, baseline=good.spec)
        report = self._gate(bad)
        return baseline_reading(report), target_reading(report)

    def read(self, build: Build) -> Reading:
        return target_reading(self._gate(build))

    def may_hide(self, other: Symptom, followed: Symptom) -> bool:
        # The version gate decides before any of the plugin runs.
        if other.rule in _STOPS_NOTHING or followed.rule == "version-gate":
            return False
        if followed.rule in _READING_THE_PACKAGE:
            # These show only once the plugin's modules have loaded.
            return other.rule not in {*_FOUND_AFTER_THE_START, "apply-failed", "pending-inject"}
        if followed.rule == "lost-contribution":
            # A tool that is gone altogether cannot be seen to lack a parameter.
            if (other.rule, other.file, other.line) == (followed.rule, followed.file, followed.line):
                return True
            return other.rule not in {*_FOUND_AFTER_THE_START, "logged-error"}
        if other.rule in _FOUND_AFTER_THE_START:
            # What fails in the page stops nothing in the host.
            is_in_reach = followed.rule in _IN_THE_PAGE or other.rule not in _IN_THE_PAGE
            return followed.rule in _FOUND_AFTER_THE_START and is_in_reach
        return True

    def doubt(self, reading: Reading, followed: Symptom) -> str | None:
        unchecked = dict(reading.unchecked) if isinstance(reading, GateReading) else {}
        if followed.rule in unchecked:
            return f"The {followed.rule} check did not run: {unchecked[followed.rule]}"
        return reading.doubt

    def command(self, good: Build, bad: Build) -> list[str]:
        request = self._request
        # A loss is a loss against the good end, so that stays the baseline.
        return [
            *("dshrig", "gate", *request.plugins, "--from", request.baseline or good.spec, "--to", bad.spec),
            *(("--config", str(request.config.path)) if request.config else ()),
            *(word for package in request.allow_scripts for word in ("--allow-scripts", package)),
            *(() if request.sandbox else ("--no-sandbox",)),
            *(() if request.browser else ("--no-browser",)),
            *(() if request.timeout == DEFAULT_TIMEOUT_SECONDS else ("--timeout", f"{request.timeout:g}")),
        ]

    def _gate(self, build: Build) -> Report:
        return run_gate(replace(self._request, target=build.spec), self._progress)


def target_reading(report: Report) -> Reading:
    """Raises Unavailable where the gate vouches for neither what it found nor what it did not."""
    (plugin,) = report.plugins
    problem = next((host.problem for host in report.hosts if host.problem), None)
    if problem or plugin.verdict in ("unknown", "flaky"):
        raise Unavailable(problem or plugin.reason)
    return GateReading(
        _failures([found for found in plugin.findings if found.severity == "error" and not found.flaky]),
        plugin.doubt,
        tuple((check.rule, check.reason) for check in report.checks if not check.ran),
    )


def baseline_reading(report: Report) -> Reading:
    """An error that the target has lost is a note in the report."""
    findings = [
        found
        for found in report.plugins[0].findings
        if found.seen_on == "baseline" or (found.seen_on, found.severity) == ("both", "error")
    ]
    return Reading(_failures(findings))


def _failures(findings: list[Finding]) -> dict[Hashable, Symptom]:
    return {
        found.id: Symptom(
            rule=found.rule, message=found.message, file=found.file, line=found.line, cause=found.cause
        )
        # The first is followed by default, and a refusal says less than a fault of the code.
        for found in sorted(findings, key=lambda found: found.rule == "version-gate")
    }
