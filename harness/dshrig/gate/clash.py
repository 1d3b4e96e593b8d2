"""For a fault that shows in company and not apart: name the smallest company that it takes."""

from collections.abc import Callable
from dataclasses import replace

from dshrig.checks import registry as rules
from dshrig.checks.case import Case
from dshrig.checks.registry import Key
from dshrig.gate.bench import Bench
from dshrig.gate.shrink import shrink
from dshrig.gate.sighting import Sighting, names, repeat, sight
from dshrig.plugins.plugin import Plugin


def find_clash(bench: Bench, seen: Sighting) -> Sighting:
    """For faults that have shown in company twice, and never apart."""

    def shows(sighting: Sighting) -> bool:
        return bool(seen.faults.keys() & sighting.faults.keys())

    if partners := _partners(bench, seen, shows):
        return naming(partners, seen)
    return replace(seen, unsteady=frozenset(seen.faults))


def with_partners_of_losses(target: Bench, baseline: Case, seen: Sighting) -> Sighting:
    """A loss is the plugin's own, unless it shows on the target only beside a neighbour."""
    plugin = seen.case.plugin
    losses = rules.faults(rules.compare(baseline, seen.case)).keys() & seen.faults.keys() - seen.unsteady
    if not losses or not _strangers(target, seen):
        return seen

    def shown(sighting: Sighting) -> set[Key]:
        return losses & rules.faults(rules.compare(baseline, sighting.case)).keys()

    # A loss is only certain once the plugin's slow timers have been waited for.
    alone = sight(target, plugin, target.run(target.with_needs([plugin]), (plugin,)))
    shared = losses - shown(alone) if alone.case.trial.sound else set()
    partners = _partners(target, seen, lambda sighting: bool(shared & shown(sighting))) if shared else []
    return naming(partners, seen, shared)


def naming(partners: list[Plugin], seen: Sighting, only: set[Key] | None = None) -> Sighting:
    if not partners:
        return seen
    prefix = f"Only together with {names(partners)}. "
    problems = {
        key: replace(problem, message=prefix + problem.message, partners=tuple(partners))
        for key, problem in seen.faults.items()
        if only is None or key in only
    }
    return replace(seen, problems=seen.problems | problems)


def _partners(bench: Bench, seen: Sighting, shows: Callable[[Sighting], bool]) -> list[Plugin]:
    """The fewest neighbours beside which it shows twice. None, if that cannot be repeated."""
    plugin = seen.case.plugin

    def beside(others: list[Plugin]) -> Sighting:
        return sight(bench, plugin, bench.trial(bench.with_needs([plugin, *others])))

    partners = shrink(_strangers(bench, seen), lambda others: shows(beside(others)))
    return partners if shows(smallest := beside(partners)) and shows(repeat(bench, smallest)) else []


def _strangers(bench: Bench, seen: Sighting) -> list[Plugin]:
    needed = bench.with_needs([seen.case.plugin])
    return [other for other in seen.case.trial.plugins if other not in needed]
