"""The gates that a plan asks for: the user's profile with other plugins, or on another release."""

from dataclasses import replace

from msgspec import structs

from dshrig.base.errors import InputError, Unavailable
from dshrig.base.progress import Progress
from dshrig.gate.asking import Answer
from dshrig.gate.request import Request
from dshrig.gate.run import examine
from dshrig.plugins.install import install
from dshrig.plugins.sources import locate
from dshrig.reports.model import HostSummary, PluginResult, Report
from dshrig.reports.wording import counted
from dshrig.storage.scratch import scratch
from dshrig.upgrade.search import Choices, Unusable


class Gates:
    def __init__(self, request: Request, progress: Progress) -> None:
        self._progress = progress
        self.trials = self.reused = 0
        self.first, self.answer = self._examine(request)
        # Rows and scenarios for a plugin that is left out are no mistake of the user's.
        config = request.config and structs.replace(request.config, overruled=True)
        self._request = replace(request, config=config)

    def changed(self, choices: Choices) -> Report:
        """Raises Unavailable where a host fails, which tells nothing of the versions on trial."""
        if not choices:
            return _as_exempted(self.first, self.answer)
        self._progress(f"Gating the profile with {counted(len(choices), 'change')}")
        without = tuple(name for name, version in choices.items() if version is None)
        if all(plugin.name in without for plugin in self.first.plugins):
            return structs.replace(self.first, plugins=[])
        specs = {name: f"npm:{name}@{version}" for name, version in choices.items() if version}
        request = replace(self._request, plugins=tuple(specs.values()), without=without)
        try:
            report, answer = self._examine(request)
        except InputError as error:
            # One version that is no plugin must not end the search.
            if unusable := [name for name, spec in specs.items() if not self._installs(spec)]:
                raise Unusable(unusable) from error
            raise
        require_hosts(report)
        judged = {(plugin.name, plugin.version) for plugin in (answer.results if answer else ())}
        if unusable := [name for name in specs if (name, choices[name]) not in judged]:
            raise Unusable(unusable)
        report = _as_exempted(report, answer)
        return self._past_the_baseline(request, report, answer) if specs and answer else report

    def on_release(self, version: str, only: str | None) -> Report:
        self._progress(f"Gating {only or 'the unchanged profile'} on DSH {version}")
        without = tuple(plugin.name for plugin in self.first.plugins if only and plugin.name != only)
        try:
            return self._examine(replace(self._request, target=version, without=without))[0]
        except InputError as error:
            # The user did not name this release.
            host = HostSummary(role="target", requested=version, problem=str(error))
            return structs.replace(self.first, plugins=[], hosts=[host])

    def _past_the_baseline(self, request: Request, report: Report, answer: Answer) -> Report:
        """A version for the target alone leaves the baseline unable to judge the plugins that need it."""
        standings, needs = answer.conclusion.standings, answer.conclusion.needs
        stuck = {plugin for plugin, sides in standings.items() if sides[0].faults}
        hindered = {
            plugin.name
            for plugin, result in answer.results.items()
            if result.verdict == "unknown" and not result.errors and needs.company(plugin) & stuck
        }
        if not hindered:
            return report
        alone = self._examine(replace(request, baseline=None))[0]
        return _without_doubt(report, {one.name for one in alone.plugins if one.verdict == "pass"} & hindered)

    def _installs(self, spec: str) -> bool:
        try:
            with scratch("plugins") as folder:
                install([locate(spec)], folder, (), self._progress)
        except InputError:
            return False
        return True

    def _examine(self, request: Request) -> tuple[Report, Answer | None]:
        report, answer = examine(request, self._progress)
        self.trials += report.trials
        self.reused += report.reused
        return report, answer


def require_hosts(report: Report) -> None:
    for host in report.hosts:
        if host.problem:
            raise Unavailable(f"Nothing could be judged on DSH {host.name}.")


def _as_exempted(report: Report, answer: Answer | None) -> Report:
    """To need a refused plugin is no ground for doubt, as a plan only keeps one with an exemption."""
    names = {
        plugin.name
        for plugin, (baseline, target) in (answer.conclusion.standings.items() if answer else ())
        if {doubt.kind for doubt in (*baseline.doubts, *target.doubts)} == {"needs-refused"}
        and not (baseline.faults or target.faults)
    }
    return _without_doubt(report, names)


def _without_doubt(report: Report, names: set[str]) -> Report:
    """For plugins that have no fault on the target."""

    def cleared(plugin: PluginResult) -> PluginResult:
        if plugin.verdict == "refused":
            return structs.replace(plugin, reason=None, doubt=None, works_if_admitted=True)
        return structs.replace(plugin, verdict="pass", reason=None, doubt=None)

    plugins = [cleared(one) if one.name in names else one for one in report.plugins]
    return structs.replace(report, plugins=plugins)
