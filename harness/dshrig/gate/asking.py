"""Put a question about installed plugins to real hosts. `gate`, `check`, `init` and `matrix` all do it so."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from dshrig.base.errors import Unavailable
from dshrig.base.parallel import parallel_map
from dshrig.base.progress import Progress
from dshrig.checks.planning import Omitted, Run, plan_stages
from dshrig.config.model import Config
from dshrig.diff.hosts import surface_diff
from dshrig.diff.model import Change, Diff
from dshrig.gate.apps import declared_app, moves
from dshrig.gate.evidence import Question, Side
from dshrig.gate.judge import judge
from dshrig.gate.plan import Conclusion
from dshrig.gate.request import Request
from dshrig.gate.runner import Runner
from dshrig.gate.summary import checks
from dshrig.hosts.host import Host
from dshrig.hosts.store import damage_to
from dshrig.plugins.closure import as_if_alone
from dshrig.plugins.plugin import Plugin
from dshrig.reports.explain import explained, is_new_error
from dshrig.reports.host_changes import kept_changes
from dshrig.reports.model import Check, PluginResult
from dshrig.reports.screenshots import with_screenshot
from dshrig.reports.sources import with_sources
from dshrig.storage.identity import digest
from dshrig.trial.app import App
from dshrig.trial.control import StageFailed, control_of, staged_control
from dshrig.trial.observation import Observation
from dshrig.trial.stage import Stage


@dataclass(frozen=True)
class Answer:
    results: dict[Plugin, PluginResult]
    checks: list[Check]
    # The host's changes that a report keeps.
    changes: list[Change]
    conclusion: Conclusion


class DamagedHost(Unavailable):
    def __init__(self, host: Host, file: str) -> None:
        super().__init__(
            f"Its cached file {file} changed during the run. Run the command again to fetch it afresh."
        )
        self.host = host


class Asking:
    """Its questions share their evidence."""

    def __init__(
        self,
        request: Request,
        plugins: Sequence[Plugin],
        hosts: Iterable[Host],
        hidden: tuple[Path, ...],
        progress: Progress,
        app: App | None = None,
        is_survey: bool = False,
    ) -> None:
        """Without an `app`, each plugin is judged in the one that it is made for."""
        self._request, self._progress, self._is_survey = request, progress, is_survey
        empty = [control_of(host, progress, request.sandbox).seen for host in hosts]
        mounted = {row.module for seen in empty for row in seen.rows}
        active = {module for seen in empty for module in seen.active_modules}
        # The same plugins, as trials get them. In a user's profile they do share their libraries.
        self.plugins = as_if_alone(plugins, mounted, active) if request.profile is None else tuple(plugins)
        self.apps = {plugin: app or declared_app(plugin) for plugin in self.plugins}
        self._unplaced = set() if app else set(self.plugins)
        self._runner = Runner(request, hidden, progress)
        # A catalogue's trials would fill gigabytes, and its journal is what resumes it.
        self._unkept = set(self.plugins if is_survey else ())

    @property
    def reused(self) -> int:
        return len(self._runner.store.recalled)

    @property
    def booted(self) -> int:
        return len(self._runner.booted)

    def ask(self, hosts: Sequence[Host], subjects: Sequence[Plugin], *, together: bool = True) -> Answer:
        """About the last host, in the light of the one before it. Raises Unavailable if it cannot tell."""

        def empty(app: App) -> list[Observation]:
            whole = [host for host in hosts if app.on(host) == app]
            with suppress(Unavailable):
                return [control_of(host, self._progress, self._request.sandbox, app).seen for host in whole]
            return []

        answers = []
        for app in dict.fromkeys(self.apps[plugin] for plugin in subjects):
            own = [plugin for plugin in subjects if self.apps[plugin] == app]
            answers.append((app, self._ask_in(app, hosts, own, together)))
        moved = moves([(app, one.results, one.conclusion) for app, one in answers], self._unplaced, empty)
        self._unplaced -= set(subjects)
        self.apps |= moved
        if moved:
            return self.ask(hosts, subjects, together=together)
        return _joined([answer for _, answer in answers], subjects)

    def _ask_in(self, app: App, hosts: Sequence[Host], subjects: list[Plugin], together: bool) -> Answer:
        sides, omitted = self._sides(app, hosts)
        diff = cache(partial(self._diff, hosts))
        question = Question(
            sides=sides,
            plugins=self.plugins,
            subjects=tuple(subjects),
            together=together,
            is_survey=self._is_survey,
            installed=self._request.profile is not None,
            allow_scripts=self._request.allow_scripts,
            config=self._request.config or Config(),
            omitted=omitted,
            changes=lambda: found.changes if (found := diff()) else (),
        )
        conclusion = self._runner.settle(question)
        results = judge(question, conclusion)
        for host in hosts if any(result.verdict != "pass" for result in results.values()) else ():
            if file := damage_to(host):
                # A later question must not keep what the damaged host has shown.
                self._unkept |= set(self.plugins)
                raise DamagedHost(host, file)
        self._unkept |= {plugin for plugin, result in results.items() if result.doubt}
        self._runner.store.keep(self._runner.evidence, self._unkept)
        changes = []
        if any(is_new_error(one) for result in results.values() for one in result.findings) and (
            found := diff()
        ):
            changes = kept_changes(found.changes, ((one.name, one.findings) for one in results.values()))
            results = {plugin: explained(result, found) for plugin, result in results.items()}
        for plugin, result in results.items():
            seen = conclusion.standings[plugin][-1].case.seen
            # The page shows the user's settings, and a picture cannot be redacted.
            results[plugin] = with_sources(
                result if plugin.settings else with_screenshot(result, seen), plugin
            )
        return Answer(results, checks(question), changes, conclusion)

    def _diff(self, hosts: Sequence[Host]) -> Diff | None:
        try:
            return surface_diff(hosts[0], hosts[1], self._progress) if hosts[1:] else None
        except Unavailable as error:
            # The verdicts stand without it.
            self._progress(f"The findings come without what the host removed: {error}")
            return None

    def _sides(self, app: App, hosts: Sequence[Host]) -> tuple[tuple[Side, ...], list[Omitted]]:
        """A stage that cannot run on one host runs on neither, as its results are only good in pairs."""
        run = Run(
            browser=self._request.browser,
            sandbox=self._request.sandbox,
            config=self._request.config,
            plugins=self.plugins,
            baseline=hosts[0] if hosts[1:] else None,
            target=hosts[-1],
            progress=self._progress,
            app=app,
        )
        omitted = {
            one.name: one for host in hosts for one in plan_stages(run, host) if isinstance(one, Omitted)
        }

        def stages(host: Host, plugins: tuple[Plugin, ...]) -> tuple[Stage, ...]:
            planned = plan_stages(replace(run, plugins=plugins), host)
            usable = (one for one in planned if isinstance(one, Stage) and one.name not in omitted)
            return tuple(sorted(usable, key=lambda stage: stage.order))

        def side(index: int) -> Side:
            host, stages_for = hosts[index], cache(partial(stages, hosts[index]))
            shipped, sandbox = app.on(host), self._request.sandbox
            control = staged_control(host, stages_for(self.plugins), self._progress, sandbox, shipped)
            key = digest([one.fingerprint for one in hosts[: index + 1]], set(omitted), app.bundles)
            return Side(key, host, control, stages_for, shipped)

        while True:
            try:
                return tuple(parallel_map(side, range(len(hosts)))), list(omitted.values())
            except StageFailed as failure:
                affected = failure.stage.only_with or frozenset(self.plugins)
                omitted[failure.stage.name] = Omitted(failure.stage.name, str(failure), affected)


def _joined(answers: list[Answer], subjects: Sequence[Plugin]) -> Answer:
    results = {plugin: result for answer in answers for plugin, result in answer.results.items()}
    standings = {plugin: one for answer in answers for plugin, one in answer.conclusion.standings.items()}
    standings |= {plugin: one.conclusion.standings[plugin] for one in answers for plugin in one.results}
    return Answer(
        {plugin: results[plugin] for plugin in subjects},
        list({check.rule: check for answer in answers for check in answer.checks}.values()),
        list(dict.fromkeys(change for answer in answers for change in answer.changes)),
        # What plugins need is learnt from all trials, so the last answer knows the most.
        replace(answers[-1].conclusion, standings=standings),
    )
