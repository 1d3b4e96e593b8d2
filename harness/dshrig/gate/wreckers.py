"""Trace a host that fails while no rule points at any plugin."""

from collections.abc import Iterable

from dshrig.checks.case import Trial
from dshrig.gate.bench import Bench
from dshrig.gate.clash import naming
from dshrig.gate.shrink import shrink
from dshrig.gate.sighting import Sightings, agreed, names, sight, unjudged
from dshrig.plugins.plugin import Plugin


def stranded(bench: Bench, pool: list[Plugin], failed: Trial) -> Sightings:
    """Those that cannot be tried, as the host does not start with a guilty plugin that they need."""

    def fails(plugins: list[Plugin]) -> bool:
        return not bench.trial(bench.with_needs(plugins)).sound

    guests = [plugin for plugin in failed.plugins if plugin not in pool]
    blockers = shrink(guests, fails) if guests and fails(guests) else []
    return {
        plugin: unjudged(
            sight(bench, plugin, failed), f"It needs {names(needed)}, with which the host does not start."
        )
        for plugin in pool
        if (needed := [other for other in blockers if other in bench.with_needs([plugin])])
    }


def find_wreckers(bench: Bench, pool: list[Plugin], failed: Trial) -> Sightings:
    """For a host that fails while no rule points at anyone: find the plugins that it takes."""
    found = _fewest_that_wreck(bench, pool)
    first = bench.trial(bench.with_needs(found, optional=False))
    # The search may have shown a need for one that is already known to stop the host.
    if stuck := stranded(bench, pool, first):
        return stuck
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
        return {plugin: unjudged(sight(bench, plugin, failed), reason) for plugin in pool}
    return {
        plugin: naming(
            [other for other in wreckers if other is not plugin],
            agreed(*(sight(bench, plugin, trial, accused=True) for trial in trials)),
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


def if_host_fails_empty(bench: Bench, pool: list[Plugin]) -> Sightings:
    empty = bench.trial(())
    if empty.sound or bench.trial((), besides=[empty]).sound:
        return {}
    reason = f"DSH {bench.host.version} now fails even with no plugin. Check this machine's memory and disk."
    return {plugin: unjudged(sight(bench, plugin, empty), reason) for plugin in pool}
