"""The trials on one host, and what each of them can tell about each plugin."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from dshrig.checks.case import Boot, Case
from dshrig.checks.load.denied import possible_causes
from dshrig.checks.load.second_copy import usurpers
from dshrig.checks.registry import STAGES, Problems, faults
from dshrig.checks.surface import HIDDEN, LATE
from dshrig.gate.evidence import Evidence, Missing, Question, Side, Trial, Wish
from dshrig.gate.needs import Needs
from dshrig.plugins.plugin import Plugin
from dshrig.trial.observation import Observation, Skip

# A plugin that makes up a new name each time must not keep the boots going.
_MAX_PLACEHOLDERS = 8


@dataclass(frozen=True, eq=False)
class View:
    """One plugin in one trial."""

    trial: Trial
    case: Case
    problems: Problems
    # The others that it does not need.
    strangers: frozenset[Plugin]
    # Whether what shows counts, and whether what does not show counts too.
    is_fair: bool
    is_complete: bool


class Record:
    def __init__(self, question: Question, evidence: Evidence, needs: Needs, side: Side) -> None:
        self.question, self.evidence, self.needs, self.side = question, evidence, needs, side
        boots = {one: boot for one, boot in evidence.boots.items() if one.side == side and not one.visit}
        self._skips: dict[Plugin, list[Skip]] = {}
        self._variables: dict[Plugin, list[str]] = {}
        for boot in boots.values():
            for plugin in boot.plugins:
                refusals = [skip for skip in boot.seen.skips if skip.incompatible and skip.hits(plugin)]
                self._skips[plugin] = self._skips.get(plugin, []) + refusals
                self._variables[plugin] = self._variables.get(plugin, []) + self._lacked(plugin, boot)
        # One that lacked an exemption or a placeholder has been superseded.
        self.boots = {
            one: boot
            for one, boot in boots.items()
            if one == self.trial(one.plugins, one.patient_with, one.attempt)
        }
        self._views: dict[Plugin, list[View]] = {}

    def trial(
        self, plugins: Iterable[Plugin], patient_with: Iterable[Plugin] = (), attempt: int = 0
    ) -> Trial:
        """Those that the version gate refuses are let through, and those that lack a variable get one."""
        company = self._in_order(plugins)
        exemptions = {skip.incompatible or "" for one in company for skip in self._skips.get(one, ())}
        placeholders = {
            (one.name, name)
            for one in company
            for name in list(dict.fromkeys(self._variables.get(one, ())))[:_MAX_PLACEHOLDERS]
        }
        patient = self._in_order(patient_with)
        return Trial(
            self.side, company, frozenset(exemptions), frozenset(placeholders), patient, None, attempt
        )

    def another(self, plugins: Iterable[Plugin], patient_with: Iterable[Plugin] = ()) -> Trial:
        trial = self.trial(plugins, patient_with)
        while trial in self.boots:
            trial = replace(trial, attempt=trial.attempt + 1)
        return trial

    def boot(self, plugins: Iterable[Plugin], attempt: int = 0, patient_with: Iterable[Plugin] = ()) -> Boot:
        """Of these plugins and all that they need."""
        return self.evidence.of(self.trial(self.needs.company(*plugins), patient_with, attempt))

    def case(self, plugin: Plugin, boot: Boot, accused: bool = False) -> Case:
        return self.evidence.case(plugin, boot, self.refusal(plugin), accused)

    def refusal(self, plugin: Plugin) -> Skip | None:
        return next(iter(self._skips.get(plugin, ())), None)

    def has_tried(self, plugin: Plugin) -> bool:
        return plugin in self._skips

    def views(self, plugin: Plugin) -> list[View]:
        if plugin not in self._views:
            company = self.needs.company(plugin)
            self._views[plugin] = [
                self._view(plugin, trial, frozenset(trial.plugins) - company)
                for trial in self.boots
                if company.issubset(trial.plugins)
            ]
        return self._views[plugin]

    def first(self, plugin: Plugin) -> View:
        """Its first complete view in the largest company, where a part that serves a neighbour runs too."""
        views = self.views(plugin)
        if complete := [view for view in views if view.is_complete]:
            return max(complete, key=lambda view: len(view.strangers))
        company, avoids = self.needs.company(plugin), self.spoilers_for(plugin)
        # Where there is nobody to avoid, the company is halved until the cause is found.
        sizes = [(len(view.trial.plugins) + 1) // 2 for view in views if not view.strangers & avoids]
        most = 0 if company & self.stoppers else min(sizes, default=len(self.question.plugins))
        raise Missing(Wish(self.side, plugin, company, avoids, most))

    def spoilers_for(self, plugin: Plugin) -> frozenset[Plugin]:
        """The strangers beside whom a view of it would not be complete."""
        found = (fault for view in self.views(plugin) for fault in faults(view.problems).values())
        partners = {other for fault in found for other in fault.partners}
        spoilers = {*self.stoppers, *self.hinderers, *self.needs.lenders(plugin), *partners}
        return frozenset(spoilers - self.needs.company(plugin))

    def crowding(self, view: View) -> frozenset[str]:
        """The reasons for its unused parts that strangers may be behind."""
        surfaces = self.evidence.surfaces(view.case) if view.strangers and view.case.boot.sound else ()
        return (LATE | HIDDEN).intersection(surface.unused for surface in surfaces)

    @cached_property
    def stoppers(self) -> set[Plugin]:
        """Those with which the host does not come up whole, or whose files show that it may not."""
        empty = Boot(self.side.host, self.side.control, (), Observation(ending="ready"))
        return {
            plugin
            for plugin in self.question.plugins
            if plugin.patch_problems or usurpers(Case(plugin, empty))
        } | {plugin for boot in self.boots.values() for plugin in self.blamed(boot)}

    def blamed(self, boot: Boot) -> set[Plugin]:
        """Whom the failure of a boot points at."""
        tried = [
            one for one in boot.plugins if not boot.sound and self.needs.company(one) <= set(boot.plugins)
        ]
        alone = {one for one in tried if len(self.needs.company(one)) == len(boot.plugins)}
        return alone | {one for one in tried if self._stops(self.case(one, boot))}

    def stopped_by(self, plugin: Plugin) -> list[Plugin]:
        """The plugins that it needs, and that may be why the host fails with it."""
        return list(self._in_order(self.needs.company(plugin) & self.stoppers - {plugin}))

    def _stops(self, case: Case) -> bool:
        seen, rules = case.seen, {key.rule for key in faults(self.evidence.inspect(case))}
        has_started = seen.settled and all(row.state in ("active", "disabled") for row in case.rows)
        if case.boot.damage:
            # Those that have not started may only be its victims.
            patches = not {row.id for row in case.boot.damage}.isdisjoint(row.id for row in case.plugin.rows)
            return patches or (has_started and bool(rules))
        if seen.ending == "ready":
            return any(STAGES[rule] in seen.stage_failures for rule in rules)
        enders = set(filter(None, map(case.boot.owner, (*seen.crashes, seen.ended_by))))
        return bool(rules) and (case.plugin in enders if enders else not has_started)

    @cached_property
    def hinderers(self) -> set[Plugin]:
        return {one for boot in self.boots.values() for one in _hinderers_in(boot)}

    def _view(self, plugin: Plugin, trial: Trial, strangers: frozenset[Plugin]) -> View:
        boot = self.boots[trial]
        case = self.case(plugin, boot, accused=not (strangers or boot.sound or self.stopped_by(plugin)))
        problems = self.evidence.inspect(case)
        is_fair = not (strangers & self.needs.lenders(plugin) or (boot.damage and strangers))
        partners = {other for fault in faults(problems).values() for other in fault.partners}
        is_hindered = bool(strangers & (_hinderers_in(boot) | partners)) or boot.seen.unattributed > 0
        is_complete = not strangers or (is_fair and not is_hindered and self._ran_its_course(case, problems))
        return View(trial, case, problems, strangers, is_fair, is_complete)

    def _ran_its_course(self, case: Case, problems: Problems) -> bool:
        """Whether as much of it ran as would have with no stranger."""
        seen, plugin = case.seen, case.plugin
        is_stopped = [row.state in ("failed", "pending") for row in case.rows]
        has_other_parts = plugin.has_browser_half or not all(row.inserted for row in plugin.rows)
        if case.rows and all(row.stage == "import" for row in case.rows) and not has_other_parts:
            return True
        if seen.ending != "ready":
            # Such a host gives up for this plugin's row alone.
            return seen.ending == "aborted" and seen.settled and not seen.during and any(is_stopped)
        # The host only outlives an unhandled error where a neighbour swallows it.
        if any(map(case.owns, seen.crashes)) or seen.is_cut_short:
            return False
        missed = seen.stage_failures.keys() - {STAGES[key.rule] for key in faults(problems)}
        return not missed or missed.isdisjoint(stage.name for stage in self.side.stages_for((plugin,)))

    def _lacked(self, plugin: Plugin, boot: Boot) -> list[str]:
        case = self.evidence.case(plugin, boot)
        found = faults(self.evidence.inspect(case)).items()
        causes = (cause for key, fault in found for cause in possible_causes(case, key.rule, fault))
        return [cause.target for cause in causes if cause.kind == "variable"]

    def _in_order(self, plugins: Iterable[Plugin]) -> tuple[Plugin, ...]:
        return tuple(filter(set(plugins).__contains__, self.question.plugins))


def _hinderers_in(boot: Boot) -> set[Plugin]:
    return set(filter(None, map(boot.owner, boot.seen.hindrances)))
