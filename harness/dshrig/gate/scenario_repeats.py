"""Hold the target to the baseline's answers, once repeats have shown which of those are steady."""

from collections.abc import Sequence
from dataclasses import replace

from dshrig.base.parallel import parallel_map
from dshrig.checks.case import Case, Trial
from dshrig.checks.registry import Key
from dshrig.checks.scenarios import scenario_changed
from dshrig.checks.scenarios.answers import answers_of
from dshrig.checks.scenarios.differences import Difference, differences
from dshrig.checks.scenarios.result import Answer
from dshrig.gate.bench import Bench
from dshrig.gate.sighting import Sighting, Sightings, common_company
from dshrig.plugins.plugin import Plugin

# An answer that is a coin toss looks like a steady change in one of 128 runs with this many trials a host.
_ENOUGH = 4
# Where the target varies, the baseline gets longer to show that it does too.
_MOST = 9

Changes = list[tuple[Answer, list[Difference]]]


def with_changed_answers(benches: Sequence[Bench], before: Sightings, after: Sightings) -> Sightings:
    groups: dict[frozenset[Plugin], list[Plugin]] = {}
    for plugin, seen in after.items():
        if _changes([before[plugin].case], [seen.case]):
            groups.setdefault(common_company(before[plugin], seen), []).append(plugin)
    result = dict(after)
    for common, suspects in groups.items():
        repeats: list[list[Trial]] = []
        for plugin in suspects:
            firsts = (before[plugin].case, after[plugin].case)
            result[plugin] = _with_changes(after[plugin], _repeated(benches, common, firsts, repeats))
    return result


def _repeated(
    benches: Sequence[Bench], company: frozenset[Plugin], firsts: Sequence[Case], repeats: list[list[Trial]]
) -> Changes | None:
    """Adds to `repeats`, which the plugins of a company share. None where they gave no answers."""
    plugin = firsts[0].plugin
    olds, news = ([case] if set(case.trial.plugins) == company else [] for case in firsts)
    for index in range(_MOST):
        if index == len(repeats):
            repeats.append(parallel_map(lambda bench: bench.run(bench.with_needs(company)), benches))
        for cases, trial in zip((olds, news), repeats[index], strict=True):
            if answers_of(case := Case(plugin, trial)):
                cases.append(case)
        runs = min(len(olds), len(news))
        if runs < 2 and index >= _ENOUGH:
            return None
        changes = _changes(olds, news)
        kinds = {found.kind for _, all_found in changes for found in all_found}
        if runs > 1 and (kinds <= {"varies"} or (runs >= _ENOUGH and "sometimes" not in kinds)):
            break
    return changes


def _changes(olds: list[Case], news: list[Case]) -> Changes:
    before, after = [answers_of(case) for case in olds], [answers_of(case) for case in news]
    changes = []
    for identity, answer in (after[0] if after else {}).items():
        old, new = ([run[identity] for run in side if identity in run] for side in (before, after))
        if old and not answer.call.expectation and (found := differences(old, new)):
            changes.append((answer, found))
    return changes


def _with_changes(seen: Sighting, changes: Changes | None) -> Sighting:
    if changes is None:
        doubt = "A scenario's answer changed, and the trials that should confirm it failed. Run it again."
        return replace(seen, doubt=seen.doubt or doubt)
    problems, unsteady = dict(seen.problems), set(seen.unsteady)
    for answer, found in changes:
        problem = scenario_changed.problem(seen.case, answer, found)
        problems[key := Key(scenario_changed.RULE.id, problem.subject)] = problem
        if problem.severity == "error" and all(one.kind != "always" for one in found):
            unsteady.add(key)
    return replace(seen, problems=problems, unsteady=frozenset(unsteady))
