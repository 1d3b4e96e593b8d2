"""Give every plugin a fair trial on one host, in as few boots as that takes.

All boot together first. Each suspect is then tried apart, with only what it needs. The guilty leave, and
the rest boot again, until a boot is clean. A fault is steady once two trials have shown it.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from dshrig import rules
from dshrig.gate.bench import Bench
from dshrig.gate.parallel import parallel_map
from dshrig.gate.shrink import shrink
from dshrig.plugins.plugin import Plugin
from dshrig.rules import Key, Problems, host_broken, pending_inject
from dshrig.rules.case import Case, Trial
from dshrig.rules.rule import Problem
from dshrig.rules.wording import listed
from dshrig.trial.output import last_words


@dataclass(frozen=True)
class Sighting:
    """A plugin in the trial that speaks for it."""

    case: Case
    problems: Problems
    # The faults that a repeat did not show.
    unsteady: frozenset[Key] = frozenset()
    # Why it may have more faults than these.
    doubt: str | None = None

    @property
    def faults(self) -> Problems:
        return rules.faults(self.problems)


Sightings = dict[Plugin, Sighting]


def survey(bench: Bench) -> Sightings:
    judged: Sightings = {}
    doubts: dict[Plugin, str] = {}
    # Each round judges at least one plugin.
    while pool := [plugin for plugin in bench.plugins if plugin not in judged]:
        found = _round(bench, pool, doubts)
        if any(key.rule == host_broken.RULE.id for seen in found.values() for key in seen.faults):
            found = _if_host_fails_empty(bench, pool) or found
        judged |= found
    return {plugin: replace(seen, doubt=seen.doubt or doubts.get(plugin)) for plugin, seen in judged.items()}


def sight(bench: Bench, plugin: Plugin, trial: Trial, accused: bool = False) -> Sighting:
    case = bench.case(plugin, trial, accused)
    return Sighting(case, rules.inspect(case))


def common_company(before: Sighting, after: Sighting) -> frozenset[Plugin]:
    """Those present on both hosts. Among them, a neighbour's absence cannot pass for a change."""
    return frozenset(before.case.trial.plugins).intersection(after.case.trial.plugins)


def _round(bench: Bench, pool: list[Plugin], doubts: dict[Plugin, str]) -> Sightings:
    trial = bench.trial(bench.with_needs(pool))
    if suspects := _suspects(bench, pool, trial):
        return _try_suspects(bench, pool, suspects, doubts)
    if trial.sound:
        return {plugin: sight(bench, plugin, trial) for plugin in pool}
    if stranded := _stranded(bench, pool, trial):
        return stranded
    # One failure against two sound boots is chance, or too rare to be traced.
    repeats = [trial]
    for _ in range(2):
        repeats.append(again := bench.trial(trial.plugins, besides=repeats))
        if suspects := _suspects(bench, pool, again):
            return _try_suspects(bench, pool, suspects, doubts)
        if not again.sound:
            return _find_wreckers(bench, pool, again)
    return {plugin: _noting_failure(trial, sight(bench, plugin, again)) for plugin in pool}


def _suspects(bench: Bench, pool: list[Plugin], trial: Trial) -> list[Sighting]:
    return [seen for plugin in pool if (seen := sight(bench, plugin, trial)).faults]


def _waits(key: Key) -> bool:
    return key.rule == pending_inject.RULE.id


def _try_suspects(
    bench: Bench, pool: list[Plugin], suspects: list[Sighting], doubts: dict[Plugin, str]
) -> Sightings:
    trial = suspects[0].case.trial
    # A wait is judged last and in full company: its provider may be any of the other suspects.
    culprits = [seen for seen in suspects if not all(map(_waits, seen.faults))]
    if not culprits:
        return {seen.case.plugin: _agreed(seen, _repeat(bench, seen)) for seen in suspects}
    apart = parallel_map(lambda seen: _try_apart(bench, seen), culprits)
    guilty = {seen.case.plugin: seen for seen in apart if seen.faults}
    if trial.damage:
        # On a damaged host, healthy plugins fail too.
        return guilty or _stranded(bench, pool, trial) or _find_wreckers(bench, pool, trial)
    if not guilty:
        return {culprits[0].case.plugin: _find_clash(bench, culprits[0])}
    reason = (
        f"It fails beside {_names(guilty)}, and not apart. Deal with that first, and run the command again."
    )
    doubts |= {seen.case.plugin: reason for seen in apart if not seen.faults}
    return guilty


def _repeat(bench: Bench, seen: Sighting) -> Sighting:
    """The same company once more, and a third time if the host died before it could show anything."""
    first = seen.case.trial
    again = bench.trial(first.plugins, besides=[first])
    if first.seen.rows and not again.seen.rows:
        again = bench.trial(first.plugins, besides=[first, again])
    return sight(bench, seen.case.plugin, again, seen.case.accused)


def _agreed(speaker: Sighting, *others: Sighting) -> Sighting:
    """The first sighting, with every fault that only one of them all has shown marked as unsteady."""
    counts = Counter(key for seen in (speaker, *others) for key in seen.faults)
    once = {
        key: fault for seen in (speaker, *others) for key, fault in seen.faults.items() if counts[key] == 1
    }
    return replace(speaker, problems=once | speaker.problems, unsteady=frozenset(once))


def _try_apart(bench: Bench, first: Sighting) -> Sighting:
    """The plugin's own faults. It has none if they all show again in company, and not apart."""
    plugin = first.case.plugin
    company = bench.with_needs([plugin, *(other for one in first.faults.values() for other in one.partners)])

    def besides(*earlier: Sighting) -> Sighting:
        seen = sight(bench, plugin, bench.trial(company, [one.case.trial for one in earlier]))
        # A new wait only shows that it was parted from a provider that nobody has seen start yet.
        fair = {key: one for key, one in seen.problems.items() if not _waits(key) or key in first.problems}
        return replace(seen, problems=fair)

    apart = [second := besides(first)]
    if second.faults.keys() - first.faults.keys() or not (second.faults or second.case.trial.sound):
        apart.append(besides(first, second))
    speaker, *others = sorted(apart, key=lambda seen: (not seen.case.seen.rows, -len(seen.faults)))
    if first.faults.keys() - speaker.faults.keys() and company != set(first.case.trial.plugins):
        others.append(_repeat(bench, first))
    return _agreed(speaker, first, *others)


def _find_clash(bench: Bench, seen: Sighting) -> Sighting:
    """For a fault that shows in company, twice, and not apart: name the company that it takes."""
    plugin = seen.case.plugin

    def beside(others: list[Plugin]) -> Sighting:
        return sight(bench, plugin, bench.trial(bench.with_needs([plugin, *others])))

    def shows(sighting: Sighting) -> bool:
        return bool(seen.faults.keys() & sighting.faults.keys())

    needed = bench.with_needs([plugin])
    strangers = [other for other in seen.case.trial.plugins if other not in needed]
    partners = shrink(strangers, lambda others: shows(beside(others)))
    if shows(smallest := beside(partners)) and shows(_repeat(bench, smallest)):
        return _naming(partners, seen)
    return replace(seen, unsteady=frozenset(seen.faults))


def _stranded(bench: Bench, pool: list[Plugin], failed: Trial) -> Sightings:
    """Those that cannot be tried, as the host does not start with a guilty plugin that they need."""

    def fails(plugins: list[Plugin]) -> bool:
        return not bench.trial(bench.with_needs(plugins)).sound

    guests = [plugin for plugin in failed.plugins if plugin not in pool]
    blockers = shrink(guests, fails) if guests and fails(guests) else []
    return {
        plugin: _unjudged(
            sight(bench, plugin, failed), f"It needs {_names(needed)}, with which the host does not start."
        )
        for plugin in pool
        if (needed := [other for other in blockers if other in bench.with_needs([plugin])])
    }


def _find_wreckers(bench: Bench, pool: list[Plugin], failed: Trial) -> Sightings:
    """For a host that fails while no rule points at anyone: find the plugins that it takes."""
    found = _fewest_that_wreck(bench, pool)
    first = bench.trial(bench.with_needs(found, optional=False))
    # The search may have shown a need for one that is already known to stop the host.
    if stranded := _stranded(bench, pool, first):
        return stranded
    # A provider may only have let its consumer start.
    needs = {plugin: bench.with_needs([plugin]) for plugin in found}
    wreckers = [plugin for plugin in found if not any(needs[plugin] < more for more in needs.values())]
    trials = [first, bench.trial(first.plugins, besides=[first])] if _is_wreck(first) else []
    # One plugin that wrecks the host now and then is flaky. Of a group, that says nothing.
    if not trials or (len(wreckers) > 1 and trials[-1].sound):
        reason = (
            f"DSH {bench.host.version} failed to start in several trials and not in others, "
            "and no plugin could be shown to be the cause. Run the command again."
        )
        return {plugin: _unjudged(sight(bench, plugin, failed), reason) for plugin in pool}
    return {
        plugin: _naming(
            [other for other in wreckers if other is not plugin],
            _agreed(*(sight(bench, plugin, trial, accused=True) for trial in trials)),
        )
        for plugin in wreckers
    }


def _is_wreck(trial: Trial) -> bool:
    # Parted from a provider that nobody has seen start, a plugin waits, and some hosts abort for that.
    stopped = any(row.state in ("pending", "failed") and trial.owner(row) for row in trial.seen.rows)
    return not trial.sound and not (stopped and trial.seen.settled and not trial.damage)


def _fewest_that_wreck(bench: Bench, candidates: list[Plugin]) -> list[Plugin]:
    def company(plugins: Iterable[Plugin]) -> frozenset[Plugin]:
        return bench.with_needs(plugins, optional=False)

    def wrecks(plugins: Iterable[Plugin]) -> bool:
        return _is_wreck(bench.trial(company(plugins)))

    found = shrink(candidates, wrecks)
    # The search itself shows who needs whom, so what it kept early on may be to spare now.
    for plugin in list(found):
        if len(found) > 1 and wrecks(set(found) - {plugin}):
            found.remove(plugin)
    # A consumer may only have brought its provider along.
    present = [plugin for plugin in candidates if plugin in company(found)]
    for plugin in found:
        rest = [other for other in present if plugin not in company([other])]
        if rest and wrecks(rest):
            return _fewest_that_wreck(bench, rest)
    return found


def _if_host_fails_empty(bench: Bench, pool: list[Plugin]) -> Sightings:
    empty = bench.trial(())
    if empty.sound or bench.trial((), besides=[empty]).sound:
        return {}
    reason = f"DSH {bench.host.version} now fails even with no plugin. Check this machine's memory and disk."
    return {plugin: _unjudged(sight(bench, plugin, empty), reason) for plugin in pool}


def _unjudged(seen: Sighting, reason: str) -> Sighting:
    kept = {key: problem for key, problem in seen.problems.items() if key not in seen.faults}
    return Sighting(seen.case, kept, doubt=reason)


def _noting_failure(failed: Trial, seen: Sighting) -> Sighting:
    note = Problem(
        subject="once",
        severity="note",
        message=f"{seen.case.host_name} failed in one of three boots with {len(failed.plugins)} plugins, "
        f"and nothing points at any of them: {last_words(failed.seen.output)}",
        advice="If it happens again, try the plugins one by one.",
    )
    return replace(seen, problems=seen.problems | {Key(host_broken.RULE.id, note.subject): note})


def _naming(partners: list[Plugin], seen: Sighting) -> Sighting:
    if not partners:
        return seen
    prefix = f"Only together with {_names(partners)}. "
    problems = {
        key: replace(problem, message=prefix + problem.message, partners=tuple(partners))
        for key, problem in seen.faults.items()
    }
    return replace(seen, problems=seen.problems | problems)


def _names(plugins: Iterable[Plugin]) -> str:
    return listed(plugin.name for plugin in plugins)
