"""From the evidence to the trials that are still needed, or to each plugin's standing once none is."""

import itertools
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from dshrig.checks.case import Case
from dshrig.checks.inquiry import Doubt, Visit
from dshrig.checks.registry import FOLLOW_UPS, Key
from dshrig.checks.rule import Problem, Rule
from dshrig.gate.deaths import fails_empty, trace_deaths
from dshrig.gate.evidence import Evidence, Missing, Question, Side, Trial, Wish, each
from dshrig.gate.needs import Needs
from dshrig.gate.record import Record
from dshrig.gate.standing import Standing, names, standing
from dshrig.plugins.plugin import Plugin
from dshrig.plugins.requirements import may_be_refused
from dshrig.trial.observation import Observation

# Up to this many, a trial each is as cheap as sharing.
_FEW_SUSPECTS = 4


@dataclass(frozen=True)
class Conclusion:
    # On each side.
    standings: dict[Plugin, list[Standing]]
    needs: Needs


def plan(question: Question, evidence: Evidence) -> list[Trial] | Conclusion:
    needs = Needs(question, evidence)
    records = [Record(question, evidence, needs, side) for side in question.sides]
    try:
        return Conclusion(_standings(question, records), needs)
    except Missing as missing:
        wishes = [one for one in dict.fromkeys(missing.wanted) if isinstance(one, Wish)]
        trials = [one for one in missing.wanted if isinstance(one, Trial)]
    for record in records:
        for group in _packed([wish for wish in wishes if wish.side == record.side]):
            company, patient = _company(group), [wish.plugin for wish in group if wish.compares]
            sides = records if patient or any(wish.is_paired for wish in group) else [record]
            if all(wish.is_paired for wish in group):
                sides = [side for side in sides if side.trial(company) not in side.boots] or sides
            trials += [side.another(company, patient) for side in sides]
    # The longest start first, so that a round does not end with one core idle.
    return sorted(dict.fromkeys(trials), key=lambda trial: -len(trial.plugins))


def sequel(trial: Trial, seen: Observation) -> Trial | None:
    """What is sure to be planned next, and so need not wait: a refusal ends a boot at once."""
    refused = {
        skip.incompatible for skip in seen.skips if skip.incompatible and any(map(skip.hits, trial.plugins))
    }
    is_last = trial.is_screening or refused <= trial.exemptions
    return None if is_last else replace(trial, exemptions=trial.exemptions | refused)


def foregone(trial: Trial) -> Observation | None:
    """What a trial would show, where the files tell: no host starts a bundle whose patch is not there."""
    lacks_patch = [any(not one.problem for one in plugin.patch_problems) for plugin in trial.plugins]
    if lacks_patch != [True] or (not trial.exemptions and _may_refuse(trial.side, trial.plugins[0])):
        return None
    return Observation(ending="aborted")


def _may_refuse(side: Side, plugin: Plugin) -> bool:
    return plugin.manifest is not None and may_be_refused(plugin.manifest, side.host.version)


def _standings(question: Question, records: list[Record]) -> dict[Plugin, list[Standing]]:
    company = records[0].needs.company(*question.subjects)
    plugins = [plugin for plugin in question.plugins if plugin in company]
    for record in itertools.compress(records, each(fails_empty, records)):
        doubt, empty = Doubt("host-fails-empty", record.side.host.version), record.boot(())
        return {one: [Standing(Case(one, empty), doubts=[doubt]) for _ in records] for one in plugins}

    # Those that go apart would each need a boot to learn of a refusal. One shows all, and ends at once.
    target = records[-1]
    is_new = not any(map(target.has_tried, plugins))
    if is_new and target.stoppers and sum(_may_refuse(target.side, one) for one in plugins) > 1:
        raise Missing(replace(target.trial(plugins), is_screening=True))
    # A fault may yet show again in another plugin's first trial, so those come before any repeat.
    each(lambda record: each(record.first, plugins), records)

    def on(record: Record) -> dict[Plugin, Standing]:
        is_target = record is records[-1]
        baseline = records[0] if is_target and records[1:] else None
        found = each(lambda plugin: standing(plugin, record, baseline, is_target=is_target), plugins)
        return dict(zip(plugins, found, strict=True))

    sides = each(on, records)
    if question.together:
        each(lambda side: trace_deaths(records[side], sides[side]), range(len(records)))
    standings = {plugin: [side[plugin] for side in sides] for plugin in plugins}
    everyone = [[one.case for one in found] for found in standings.values()]
    each(lambda plugin: _Inquiry(plugin, records, standings[plugin], everyone).follow_up(), plugins)
    return standings


def _packed(wishes: list[Wish]) -> list[list[Wish]]:
    """In as few groups as can each be met by one trial."""
    groups: list[list[Wish]] = []
    # A comparison needs a whole run on both hosts, which the other suspects may not allow.
    for compares in (False, True):
        sharing = [wish for wish in wishes if wish.shares and wish.compares == compares]
        if len({wish.plugin for wish in sharing}) > _FEW_SUSPECTS:
            groups += _separating(sharing)
            wishes = [wish for wish in wishes if wish not in sharing]
    rest: list[list[Wish]] = []
    for wish in wishes:
        group = next((group for group in rest if _fits([*group, wish])), None)
        if group is None:
            rest.append(group := [])
        group.append(wish)
    return groups + rest


def _company(wishes: list[Wish]) -> frozenset[Plugin]:
    return frozenset().union(*(wish.company for wish in wishes))


def _fits(wishes: list[Wish]) -> bool:
    company = _company(wishes)
    return all(len(company) <= max(one.most, len(one.company)) and not company & one.avoids for one in wishes)


def _separating(wishes: list[Wish]) -> list[list[Wish]]:
    """Trials in which each suspect is once without each other. Seven do for 35, and nine for 126.

    Each takes part in a choice of half of them that is its own, so no one's trials include all of another's.
    """
    suspects = list(dict.fromkeys(wish.plugin for wish in wishes))
    count = next(count for count in itertools.count() if math.comb(count, count // 2) >= len(suspects))
    choices = dict(zip(suspects, itertools.combinations(range(count), count // 2), strict=False))
    return [[wish for wish in wishes if index in choices[wish.plugin]] for index in range(count)]


class _Inquiry:
    """See `checks.inquiry.Inquiry`."""

    each = staticmethod(each)

    def __init__(
        self, plugin: Plugin, records: list[Record], standings: list[Standing], everyone: list[list[Case]]
    ) -> None:
        self._plugin, self._records, self._standings = plugin, records, standings
        self.config = records[0].question.config
        self.cases: Sequence[Case] = [one.case for one in standings]
        self.everyone: Sequence[Sequence[Case]] = everyone

    def follow_up(self) -> None:
        target, plugin = self._records[-1], self._plugin
        for stage in target.question.omitted:
            if plugin in stage.unjudged:
                self.doubt(Doubt("check-omitted", name=stage.name, quote=stage.reason))
        with suppress(*[Missing] * self._standings[-1].is_closed):
            each(lambda follow_up: follow_up(self), FOLLOW_UPS)
        needed = target.trial(target.needs.company(plugin) - {plugin}).plugins
        if refused := list(filter(target.refusal, needed)):
            self.doubt(Doubt("needs-refused", target.side.host.version, names(refused)))

    def is_faulty(self, side: int) -> bool:
        return bool(self._standings[side].faults.keys() - self._standings[side].unsteady)

    def again(self, side: int, attempt: int) -> Case:
        spoilers = {one for record in self._records for one in (*record.stoppers, *record.hinderers)}
        present = set(self.cases[0].boot.plugins).intersection(self.cases[-1].boot.plugins)
        needs = self._records[side].needs
        common = {self._plugin, *(one for one in present if not needs.company(one) & spoilers)}
        return self._records[side].case(self._plugin, self._records[side].boot(common, attempt))

    def apart(self, side: int) -> Case:
        return self._records[side].case(self._plugin, self._records[side].boot([self._plugin]))

    def visit(self, side: int, visit: Visit, attempt: int, *, with_plugin: bool) -> Observation:
        return self._visit(side, visit, attempt, [self._plugin] * with_plugin)

    def visit_among_all(self, side: int, visit: Visit, attempt: int) -> Observation:
        record = self._records[side]
        plugins = (cases[0].plugin for cases in self.everyone)
        sound = [one for one in plugins if not record.needs.company(one) & record.stoppers]
        return self._visit(side, visit, attempt, sound)

    def _visit(self, side: int, visit: Visit, attempt: int, plugins: list[Plugin]) -> Observation:
        record = self._records[side]
        trial = record.trial(record.needs.company(*plugins), (), attempt)
        return record.evidence.of(replace(trial, visit=visit)).seen

    def report(self, side: int, rule: Rule, problem: Problem, *, is_steady: bool = True) -> None:
        self._standings[side].problems[key := Key(rule.id, problem.subject)] = problem
        self._standings[side].unsteady |= set() if is_steady else {key}

    def doubt(self, doubt: Doubt) -> None:
        self._standings[-1].doubts.append(doubt)
