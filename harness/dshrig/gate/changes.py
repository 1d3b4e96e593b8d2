"""Compare a plugin across the two hosts, and repeat the comparison before trusting a loss."""

from dataclasses import replace

from dshrig import rules
from dshrig.gate.bench import Bench
from dshrig.gate.parallel import parallel_map
from dshrig.gate.survey import Sighting
from dshrig.plugins.plugin import Plugin
from dshrig.rules.case import Case


def with_changes(
    benches: tuple[Bench, Bench], before: dict[Plugin, Sighting], after: dict[Plugin, Sighting]
) -> dict[Plugin, Sighting]:
    """The target's sightings, with what only a comparison shows."""
    changes = {plugin: rules.compare(before[plugin].case, after[plugin].case) for plugin in after}
    result = {
        plugin: replace(seen, problems=seen.problems | changes[plugin]) for plugin, seen in after.items()
    }
    # Those that shared a boot are retried in one.
    groups: dict[tuple[Plugin, ...], list[Plugin]] = {}
    for plugin, seen in after.items():
        if rules.faults(changes[plugin]) and not seen.unjudged:
            groups.setdefault(seen.case.trial.plugins, []).append(plugin)

    def retry(company: tuple[Plugin, ...]) -> None:
        suspects = tuple(groups[company])
        # The same company on both hosts, so that a neighbour's absence cannot pass for a loss.
        old, new = parallel_map(lambda bench: bench.run(company, patient_with=suspects), benches)
        for plugin in suspects:
            first, second = before[plugin].case, benches[0].case(plugin, old)
            if not old.seen.settled:
                second = first
            case = benches[1].case(plugin, new, after[plugin].case.accused)
            again = rules.compare(second, case)
            if rules.faults(again).keys() & rules.faults(changes[plugin]).keys():
                result[plugin] = replace(after[plugin], case=case, problems=after[plugin].problems | again)
            elif new.sound and not rules.faults(again) and _had_excuse(first, after[plugin].case):
                result[plugin] = _excused(result[plugin], replace(after[plugin], case=case), again, first)
            else:
                result[plugin] = replace(
                    result[plugin], flaky="Repeated comparisons did not all show the same."
                )

    parallel_map(retry, list(groups))
    return result


def _had_excuse(baseline: Case, target: Case) -> bool:
    """Whether the first comparison was unfair: cut off before a slow timer, or made in other company."""
    was_cut_off = any(target.owns(timer) for timer in target.seen.timers)
    return was_cut_off or baseline.trial.plugins != target.trial.plugins


def _excused(suspected: Sighting, cleared: Sighting, changes: rules.Problems, baseline: Case) -> Sighting:
    """A part that waits for a broken neighbour's service never ran on the target, so it cannot have passed."""
    absent = set(baseline.trial.plugins) - set(cleared.case.trial.plugins)
    owed = {added.name for added in baseline.seen.accepted if baseline.trial.owner(added) in absent}
    waiting = {
        key: problem for key, problem in suspected.problems.items() if owed.intersection(problem.lacking)
    }
    return replace(cleared, problems=cleared.problems | changes | waiting)
