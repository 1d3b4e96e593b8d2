"""Compare a plugin across the two hosts, and repeat the comparison before trusting a loss."""

from dataclasses import replace

from dshrig.base.parallel import parallel_map
from dshrig.checks import registry as rules
from dshrig.checks.case import Case
from dshrig.checks.wording import listed
from dshrig.gate.bench import Bench
from dshrig.gate.clash import with_partners_of_losses
from dshrig.gate.sighting import Sighting, Sightings, common_company, sight
from dshrig.plugins.plugin import Plugin


def with_changes(benches: tuple[Bench, Bench], before: Sightings, after: Sightings) -> Sightings:
    """The target's sightings, with what only a comparison shows."""
    result: Sightings = {}
    baselines: dict[Plugin, Case] = {}
    groups: dict[frozenset[Plugin], list[Plugin]] = {}
    for plugin, seen in after.items():
        changes = rules.compare(before[plugin].case, seen.case)
        if rules.faults(changes):
            groups.setdefault(common_company(before[plugin], seen), []).append(plugin)
        else:
            result[plugin] = replace(seen, problems=seen.problems | changes)

    def retry(common: frozenset[Plugin]) -> None:
        suspects = tuple(groups[common])
        old, new = parallel_map(lambda bench: bench.run(bench.with_needs(common), suspects), benches)
        for plugin in suspects:
            first = before[plugin].case
            second = benches[0].case(plugin, old) if old.seen.settled else first
            again = sight(benches[1], plugin, new, after[plugin].case.accused)
            result[plugin] = _compared_twice(first, after[plugin], second, again)
            baselines[plugin] = second

    def trace(plugin: Plugin) -> None:
        result[plugin] = with_partners_of_losses(benches[1], baselines[plugin], result[plugin])

    parallel_map(retry, list(groups))
    parallel_map(trace, list(baselines))
    return {plugin: _minding_refusals(benches[1], result[plugin]) for plugin in after}


def _compared_twice(baseline: Case, seen: Sighting, baseline_again: Case, again: Sighting) -> Sighting:
    first, second = rules.compare(baseline, seen.case), rules.compare(baseline_again, again.case)
    gone = {key: fault for key, fault in rules.faults(first).items() if key not in second}
    doubt = seen.doubt
    if _could_compare(seen.case, again):
        # What the baseline, too, does only beside a neighbour says nothing about the target.
        absent = [plugin for plugin in baseline.trial.plugins if plugin not in baseline_again.trial.plugins]
        untried = gone.keys() & rules.compare(baseline, again.case).keys() if absent else set()
        if untried:
            names = listed(plugin.name for plugin in absent)
            doubt = doubt or f"A part of it runs only beside other plugins, and {names} could not be there."
        was_cut_off = any(seen.case.owns(timer) for timer in seen.case.seen.timers)
        had_other_company = seen.case.trial.plugins != again.case.trial.plugins
        is_excused = was_cut_off or (had_other_company and bool(seen.faults or _shares_a_name(seen.case)))
        gone = {key: fault for key, fault in gone.items() if key not in untried and not is_excused}
    # Parted from neighbours, it may wait for them. That is the comparison's doing.
    sudden = {key: one for key, one in again.faults.items() if key not in seen.problems and not one.lacking}
    return Sighting(
        again.case if again.case.seen.settled else seen.case,
        gone | sudden | seen.problems | second,
        seen.unsteady.union(gone, sudden, rules.faults(second).keys() - first.keys()),
        doubt,
    )


def _could_compare(first: Case, again: Sighting) -> bool:
    """Whether the repeat got as far as the first trial, so that its silence counts."""
    return again.case.trial.sound or (again.case.seen.settled and not first.trial.sound)


def _shares_a_name(case: Case) -> bool:
    return any(attempt.held_by for attempt in case.rejections)


def _minding_refusals(target: Bench, seen: Sighting) -> Sighting:
    needed = target.with_needs([seen.case.plugin]) - {seen.case.plugin}
    if seen.doubt or not (refused := sorted(plugin.name for plugin in needed if target.refuses(plugin))):
        return seen
    reason = f"It needs {listed(refused)}, which {seen.case.host_name} refuses and dshrig let through."
    return replace(seen, doubt=reason)
