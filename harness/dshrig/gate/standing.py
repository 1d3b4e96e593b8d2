"""Which of the faults that trials have shown are a plugin's own, and steady.

A fault counts at once where the source or the hosts' diff proves it. Otherwise two trials must show it,
with no stranger common to all that do.
"""

from dataclasses import dataclass, field, replace
from functools import partial

from dshrig.checks.case import Case
from dshrig.checks.causes import UNCONFIRMED, removals_behind
from dshrig.checks.inquiry import Doubt
from dshrig.checks.load import denied
from dshrig.checks.registry import Key, Problems, faults, without_echoes
from dshrig.checks.rule import Problem
from dshrig.checks.surface import LATE
from dshrig.gate.evidence import Missing, Wish, each
from dshrig.gate.record import Record, View
from dshrig.plugins.plugin import Plugin

# Trials apart after which a fault that they neither show nor rule out is taken for unsteady.
_MAX_TRIES = 3
# A plugin with more views since its first complete one has had its turn at sharing.
_VIEWS_BEFORE_SHARING = 2


@dataclass
class Standing:
    """What holds for one plugin on one host."""

    # The trial that speaks for it.
    case: Case
    problems: Problems = field(default_factory=dict)
    # The faults that a repeat did not show.
    unsteady: set[Key] = field(default_factory=set)
    doubts: list[Doubt] = field(default_factory=list)
    # No further trial is made for it.
    is_closed: bool = False

    @property
    def faults(self) -> Problems:
        return faults(self.problems)


def standing(plugin: Plugin, record: Record, baseline: Record | None, *, is_target: bool) -> Standing:
    return _Hearing(plugin, record, baseline, is_target).conclude()


def names(plugins: list[Plugin]) -> tuple[str, ...]:
    return tuple(plugin.name for plugin in plugins)


class _Hearing:
    def __init__(self, plugin: Plugin, record: Record, baseline: Record | None, is_target: bool) -> None:
        self._plugin, self._record, self._baseline = plugin, record, baseline
        self._is_target = is_target
        self._first = record.first(plugin)
        self._before = baseline.first(plugin) if baseline else None
        self._result = Standing(self._first.case)
        self._views = [view for view in record.views(plugin) if view.is_fair or not view.strangers]
        self._changes: dict[View, Problems] = {}
        for view in self._views if is_target else ():
            twin = self._counterpart(view)
            if view.is_complete and (twin or not baseline):
                self._changes[view] = record.evidence.compare(twin.case if twin else None, view.case)
        old = self._before.problems if self._before else {}
        self._shown = {
            view: without_echoes(view.problems | self._changes.get(view, {}), old) for view in self._views
        }

    def conclude(self) -> Standing:
        result, together = self._result, self._record.question.together
        found = {
            key: fault for view in reversed(self._views) for key, fault in faults(self._shown[view]).items()
        }
        if not self._first.case.boot.sound and (stoppers := self._record.stopped_by(self._plugin)):
            result.doubts.append(Doubt("needs-stopper", plugins=names(stoppers)))
            # On a damaged host, healthy plugins fail too.
            found = {key: one for key, one in found.items() if one.is_certain or not result.case.boot.damage}
        self._weigh_all({key: fault for key, fault in found.items() if together or not fault.partners})
        is_worse = result.faults.keys() - (self._before.problems if self._before else {})
        if self._changes and not is_worse and all(map(self._crowding, self._changes)):
            raise Missing(self._wish_for_room())

        def worth(view: View) -> tuple[int, ...]:
            shown = len(self._shown[view].keys() & result.problems.keys() - result.unsteady)
            # A crowded trial may not have recorded the denial that excuses a fault.
            is_denied = bool(shown) and any(key.rule == denied.RULE.id for key in view.problems)
            is_whole = view in self._changes, not self._record.crowding(view)
            is_patient = self._plugin in view.trial.patient_with
            return bool(view.case.seen.rows), shown, is_denied, *is_whole, is_patient, len(view.strangers)

        speaker = max((view for view in self._views if view.is_complete), key=worth)
        if self._before and speaker.case.seen.unattributed > self._before.case.seen.unattributed:
            result.doubts.append(Doubt("unattributed", speaker.case.boot.host.version))
        rest = {
            key: one
            for key, one in self._shown[speaker].items()
            if key not in faults(self._shown[speaker]) and (together or not one.partners)
        }
        return replace(result, case=speaker.case, problems=rest | result.problems)

    def _counterpart(self, view: View) -> View | None:
        # Beside other neighbours than on the baseline, their absence could pass for a change.
        return self._twin(view) or (self._before if view is self._first else None)

    def _crowding(self, view: View) -> set[str]:
        """A call that the baseline never made shows no change either."""
        return set().union(*map(self._record.crowding, filter(None, (view, self._counterpart(view)))))

    def _wish_for_room(self) -> Wish:
        record, plugin = self._record, self._plugin
        avoids = record.spoilers_for(plugin).union(
            self._baseline.spoilers_for(plugin) if self._baseline else ()
        )
        # Half as many leave more time. What is hidden mostly stays so until it is alone, or even then.
        is_late = all(self._crowding(view) <= LATE for view in self._changes)
        most = min(len(view.trial.plugins) for view in record.views(plugin)) // 2 if is_late else 0
        return Wish(record.side, plugin, record.needs.company(plugin), avoids, most, is_paired=True)

    def _twin(self, view: View) -> View | None:
        """The same trial on the baseline."""
        alike = [
            other
            for other in (self._baseline.views(self._plugin) if self._baseline else ())
            if other.is_complete
            and (other.trial.plugins, other.trial.patient_with)
            == (view.trial.plugins, view.trial.patient_with)
        ]
        return min(alike, key=lambda other: other.trial.attempt != view.trial.attempt, default=None)

    def _weigh_all(self, found: Problems) -> None:
        result, wanted = self._result, dict[Key, Missing]()
        for key, fault in found.items():
            try:
                self._weigh(key, fault)
            except Missing as missing:
                wanted[key] = missing
        result.is_closed = self._record.question.is_survey and any(map(self._settles, result.faults))
        if wanted and not result.is_closed:
            raise Missing(*(one for missing in wanted.values() for one in missing.wanted))
        for key in wanted:
            result.problems[key] = replace(found[key], severity="note", remedy=UNCONFIRMED)

    def _settles(self, key: Key) -> bool:
        """Whether it makes the verdict `regressed`, whatever else is found or excused."""
        if not self._before or key in self._result.unsteady:
            return False
        fault, old = self._result.problems[key], self._before.problems
        is_old = key in old or (fault.effect and any(one.effect == fault.effect for one in old.values()))
        is_withheld = any(denied.named_causes(view.case, key.rule, fault) for view in self._views)
        is_accepted = any(entry.rule == key.rule for entry in self._record.question.config.accepted)
        return not (is_old or fault.lacking or is_withheld or is_accepted)

    def _weigh(self, key: Key, fault: Problem) -> None:
        showing = [view for view in self._views if key in faults(self._shown[view])]
        if fault.is_certain or self._is_proven(fault):
            return self._count(key, fault)
        # With no stranger there, and a verdict that a certain fault has settled, a repeat would add little.
        if any(
            not view.strangers and any(one.is_certain for one in faults(view.problems).values())
            for view in showing
        ):
            return self._count(key, fault)
        compares = key not in showing[0].problems
        # A loss is only certain once the plugin's slow timers have been waited for.
        usable = [view for view in self._views if not compares or self._plugin in view.trial.patient_with]
        is_repeated = len(showing) > 1 and not set(showing).isdisjoint(usable)
        apart = [view for view in usable if not view.strangers]
        if fault.is_everyones and all(view.strangers for view in showing):
            if apart:
                return None
            company = self._record.needs.company(self._plugin)
            raise Missing(Wish(self._record.side, self._plugin, company, compares=compares))
        if fault.is_everyones and self._comes_from_needed(key, compares):
            return None
        silent = [view for view in apart if self._rules_out(view, key, showing[0])]
        common = frozenset.intersection(*(one.strangers for one in showing))
        suspects = frozenset() if self._lacks_anyway(fault) else common
        is_only_in_company = bool(silent) and all(view.strangers for view in showing)
        if is_repeated and not suspects and not is_only_in_company:
            return self._count(key, fault)
        if not silent and len(apart) < _MAX_TRIES:
            raise Missing(self._wish(fault, compares, bool(apart)))
        if compares and silent and self._is_untried(silent[0], key):
            return self._weigh_part(key, fault, showing) if self._record.question.together else None
        if compares and not is_repeated and silent and self._was_cut_off(showing[0]):
            return None
        if is_only_in_company and self._repeats(key, showing[0], compares, is_repeated):
            return self._trace(key, fault, showing[0], compares) if self._record.question.together else None
        return self._count(key, fault, is_steady=False)

    def _comes_from_needed(self, key: Key, compares: bool) -> bool:
        """Whether the plugins that it needs show this fault without it."""
        record, needs = self._record, self._record.needs
        needed = [one for one in needs.company(self._plugin) if self._plugin not in needs.company(one)]

        def problems(one: Plugin) -> Problems:
            new = record.case(one, record.boot(needed))
            if not (compares and self._baseline):
                return record.evidence.inspect(new)
            return record.evidence.compare(self._baseline.case(one, self._baseline.boot(needed)), new)

        return any(key in problems(one) for one in needed)

    def _count(self, key: Key, fault: Problem, is_steady: bool = True) -> None:
        if is_steady or not fault.may_be_chance:
            self._result.problems[key] = fault
            self._result.unsteady |= set() if is_steady else {key}

    def _lacks_anyway(self, fault: Problem) -> bool:
        """A stranger can take one of the host's services away, but cannot be why the host has none."""
        return bool(fault.lacking) and self._record.side.control.seen.services.isdisjoint(fault.lacking)

    def _is_proven(self, fault: Problem) -> bool:
        return bool(
            self._baseline
            and self._is_target
            and removals_behind(fault.cause, self._record.question.changes())
        )

    def _wish(self, fault: Problem, compares: bool, has_been_apart: bool) -> Wish:
        record, plugin = self._record, self._plugin
        company = record.needs.company(plugin)
        stoppers = {one for side in (record, *[self._baseline] * compares) if side for one in side.stoppers}
        seen = self._first.case.seen
        # Plugins that a host gives up for can still be tried side by side.
        only_fails_to_load = seen.ending == "aborted" and bool(self._first.strangers)
        views = record.views(plugin)
        earliest = next(index for index, view in enumerate(views) if view.is_complete)
        is_new = len(views) - earliest <= _VIEWS_BEFORE_SHARING and not has_been_apart
        shares = is_new and (only_fails_to_load or not company & stoppers)
        if shares and self._lacks_anyway(fault):
            return Wish(record.side, plugin, company, most=len(record.question.plugins), compares=compares)
        return Wish(record.side, plugin, company, shares=shares, compares=compares)

    def _rules_out(self, view: View, key: Key, showing: View) -> bool:
        """Whether it got as far as the trial that showed the fault, so that its silence counts."""
        boot = view.case.boot
        got_as_far = boot.sound or (boot.seen.settled and not showing.case.boot.sound)
        is_looked_for = key in showing.problems or view in self._changes
        return got_as_far and is_looked_for and key not in faults(self._shown[view])

    def _is_untried(self, view: View, key: Key) -> bool:
        """Whether it is silent only because the baseline, too, lacks the thing in this company."""
        if not self._before or self._before.strangers <= view.strangers:
            return False
        return key in self._since_baseline(view.case)

    def _was_cut_off(self, view: View) -> bool:
        return self._plugin not in view.trial.patient_with and any(map(view.case.owns, view.case.seen.timers))

    def _weigh_part(self, key: Key, fault: Problem, showing: list[View]) -> None:
        """For a loss in a part that runs only beside a neighbour, and so cannot be tried apart."""
        assert self._before
        assert self._baseline
        common = self._before.strangers & showing[0].strangers
        cases = (self._record.case(one, showing[0].case.boot) for one in common)
        innocent = (one.plugin for one in cases if not faults(self._record.evidence.inspect(one)))
        company = self._record.needs.company(self._plugin, *innocent)
        each(lambda side: side.boot(company, 0, [self._plugin]), (self._baseline, self._record))
        if showing[1:] and any(company == set(view.trial.plugins) for view in showing):
            self._count(key, fault)
        elif absent := [one for one in self._before.trial.plugins if one not in company]:
            self._result.doubts.append(Doubt("part-untried", plugins=names(absent)))
        elif not self._was_cut_off(showing[0]):
            self._count(key, fault, is_steady=False)

    def _repeats(self, key: Key, view: View, compares: bool, is_repeated: bool) -> bool:
        """Whether a repeat in the same company shows it too. A comparison stands unless one disproves it."""
        if not is_repeated:
            patient = [self._plugin] * compares
            attempt = 0 if compares else view.trial.attempt + 1
            sides = [side for side in (self._record, *[self._baseline] * compares) if side]
            each(lambda side: side.boot(view.trial.plugins, attempt, patient), sides)
        repeats = (
            self._since_baseline(one.case)
            for one in self._changes
            if self._plugin in one.trial.patient_with and one.strangers >= view.strangers
        )
        return is_repeated or (compares and all(key in found for found in repeats))

    def _since_baseline(self, case: Case) -> Problems:
        return faults(self._record.evidence.compare(self._before.case if self._before else None, case))

    def _trace(self, key: Key, fault: Problem, view: View, compares: bool) -> None:
        """For a fault that shows in company and not apart: name the fewest neighbours that it takes."""
        record, plugin = self._record, self._plugin

        def shows(others: list[Plugin], attempt: int = 0) -> bool:
            case = record.case(plugin, record.boot([plugin, *others], attempt))
            return key in (self._since_baseline(case) if compares else faults(record.evidence.inspect(case)))

        strangers = [other for other in view.trial.plugins if other in view.strangers]
        guilty = list(filter(partial(_always_fails, record), strangers))
        innocent = [other for other in strangers if other not in guilty]
        if guilty and not shows(innocent):
            self._result.doubts.append(Doubt("beside-guilty", plugins=names(guilty)))
        elif shows(partners := record.needs.fewest(innocent, shows)) and shows(partners, attempt=1):
            if not (compares and self._is_old(key, [plugin, *partners])):
                self._count(key, beside(partners, fault))
        else:
            self._count(key, fault, is_steady=False)

    def _is_old(self, key: Key, company: list[Plugin]) -> bool:
        """Whether the baseline does the same in this company, which it may not have been tried in yet."""
        if not self._baseline:
            return False
        old, new = (side.case(self._plugin, side.boot(company)) for side in (self._baseline, self._record))
        return old.boot.sound and key not in faults(self._record.evidence.compare(old, new))


def beside(partners: list[Plugin], fault: Problem) -> Problem:
    return replace(fault, partners=tuple(partners), only_together=bool(partners))


def _always_fails(record: Record, plugin: Plugin) -> bool:
    return all(faults(view.problems) for view in record.views(plugin) if view.is_complete)
