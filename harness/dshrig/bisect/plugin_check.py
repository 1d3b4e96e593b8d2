"""Plugins as the check: the gate, from the good end to each host, so that silent breaks show too."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace

from dshrig.base.errors import Unavailable
from dshrig.base.progress import Progress
from dshrig.bisect.check import Build, Check, Reading
from dshrig.bisect.model import Symptom
from dshrig.checks.registry import RULES
from dshrig.gate.request import Request
from dshrig.gate.run import run_gate
from dshrig.plugins.sources import locate_all
from dshrig.plugins.user_profile import find_profile
from dshrig.reports.model import Finding, PluginResult, Report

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
        # What is not there is refused now, and not after two builds.
        locate_all(request.plugins)
        if request.profile is not None:
            find_profile(request.profile)
        self._request = request
        self._progress = progress
        self._is_profile = request.profile is not None

    def read_ends(self, good: Build, bad: Build) -> tuple[Reading, Reading]:
        self._request = replace(self._request, baseline=good.spec)
        report = self._gate(bad)
        return baseline_reading(report, self._is_profile), target_reading(report, self._is_profile)

    def read(self, build: Build) -> Reading:
        return target_reading(self._gate(build), self._is_profile)

    def may_hide(self, other: Symptom, followed: Symptom) -> bool:
        if other.plugin != followed.plugin:
            return other.plugin in followed.together_with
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
        for name in (followed.plugin, *followed.together_with):
            if name and name in reading.doubts:
                return f"{name}: {reading.doubts[name]}"
        return reading.doubt

    def command(self, good: Build, bad: Build) -> list[str]:
        # A loss is a loss against the good end, so that stays the baseline.
        return replace(self._request, baseline=self._request.baseline or good.spec, target=bad.spec).command()

    def _gate(self, build: Build) -> Report:
        return run_gate(replace(self._request, target=build.spec), self._progress)


def target_reading(report: Report, is_profile: bool = False) -> Reading:
    """Raises Unavailable where the gate vouches for neither what it found nor what it did not."""
    problem = next((host.problem for host in report.hosts if host.problem), None)
    if problem or all(map(_is_unsure, report.plugins)):
        raise Unavailable(problem or report.plugins[0].reason)
    is_named = is_profile or len(report.plugins) > 1
    doubts = {one.name: one.reason if _is_unsure(one) else one.doubt for one in report.plugins}
    return GateReading(
        failures=_failures(
            [plugin for plugin in report.plugins if not _is_unsure(plugin)],
            lambda found: found.severity == "error" and not found.flaky,
            is_named,
        ),
        doubt=None if is_named else report.plugins[0].doubt,
        doubts={name: why for name, why in doubts.items() if why and is_named},
        unchecked=tuple((check.rule, check.reason) for check in report.checks if not check.ran),
    )


def baseline_reading(report: Report, is_profile: bool = False) -> Reading:
    return Reading(
        _failures(
            report.plugins,
            lambda found: found.fails_on_baseline,
            is_profile or len(report.plugins) > 1,
        )
    )


def _is_unsure(plugin: PluginResult) -> bool:
    return plugin.verdict in ("unknown", "flaky")


def _failures(
    plugins: list[PluginResult], counts: Callable[[Finding], bool], is_named: bool
) -> dict[Hashable, Symptom]:
    findings = [(plugin.name, found) for plugin in plugins for found in plugin.findings if counts(found)]
    return {
        # Two plugins with the same fault have the same id.
        (name, found.id): Symptom(
            plugin=name if is_named else None,
            together_with=found.together_with,
            rule=found.rule,
            message=found.message,
            file=found.file,
            line=found.line,
            cause=found.cause,
        )
        # The first is followed by default, and a refusal says less than a fault of the code.
        for name, found in sorted(findings, key=lambda one: one[1].rule == "version-gate")
    }
