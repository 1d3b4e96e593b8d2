"""Give every plugin a fair trial on one host, in as few boots as that takes.

All boot together first. Each suspect is then tried apart, with only what it needs. The guilty leave, and
the rest boot again, until a boot is clean. No fault counts before two trials have shown it.
"""

from dataclasses import dataclass, replace

from dshrig import rules
from dshrig.gate.bench import Bench
from dshrig.gate.parallel import parallel_map
from dshrig.gate.shrink import shrink
from dshrig.plugins.plugin import Plugin
from dshrig.rules import Problems
from dshrig.rules.case import Case, Trial
from dshrig.rules.wording import listed


@dataclass(frozen=True)
class Sighting:
    """A plugin in the trial that speaks for it."""

    case: Case
    problems: Problems
    # Why trials of it disagree.
    flaky: str | None = None
    # Why no trial could speak for it.
    unjudged: str | None = None


def survey(bench: Bench) -> dict[Plugin, Sighting]:
    sightings: dict[Plugin, Sighting] = {}
    pool = list(bench.plugins)
    # Those with a fault in the last boot that did not show apart, while nobody was found guilty.
    unexplained: dict[Plugin, Sighting] = {}
    while pool:
        trial = bench.run(bench.with_needs(pool))
        current = {plugin: _sight(bench, plugin, trial, accused=len(trial.plugins) == 1) for plugin in pool}
        suspects = [plugin for plugin in pool if rules.faults(current[plugin].problems)]
        if trial.sound and not suspects:
            return sightings | current | {plugin: _flaky(old) for plugin, old in unexplained.items()}
        if repeated := [plugin for plugin in suspects if plugin in unexplained]:
            settled = {repeated[0]: _find_clash(bench, current[repeated[0]])}
        elif suspects:
            retried = parallel_map(lambda first: _try_apart(bench, first), [current[p] for p in suspects])
            settled = {sighting.case.plugin: sighting for sighting in retried if sighting}
            if unexplained and not settled:
                settled = {plugin: _flaky(old) for plugin, old in unexplained.items()}
        else:
            settled = _find_wreckers(bench, pool, trial, sightings)
        unexplained = {} if settled else {plugin: current[plugin] for plugin in suspects}
        sightings |= settled
        pool = [plugin for plugin in pool if plugin not in settled]
    return sightings


def _sight(bench: Bench, plugin: Plugin, trial: Trial, accused: bool = False) -> Sighting:
    case = bench.case(plugin, trial, accused)
    return Sighting(case, rules.inspect(case))


def _flaky(faulty: Sighting) -> Sighting:
    return replace(faulty, flaky=f"Repeated trials on {faulty.case.host_name} did not all show the same.")


def _try_apart(bench: Bench, first: Sighting) -> Sighting | None:
    """The plugin's own faults, or None where it has none without the others."""
    plugin, suspected = first.case.plugin, rules.faults(first.problems)
    company = bench.with_needs([plugin, *(other for fault in suspected.values() for other in fault.partners)])
    second = _sight(bench, plugin, bench.run(company), accused=len(company) == 1)
    found = rules.faults(second.problems).keys()
    if not found:
        return _flaky(first) if company == set(first.case.trial.plugins) else None
    if found <= suspected.keys():
        return second
    third = _sight(bench, plugin, bench.run(company), accused=len(company) == 1)
    confirmed = found & rules.faults(third.problems).keys()
    return second if confirmed else _flaky(second)


def _find_clash(bench: Bench, sighting: Sighting) -> Sighting:
    """For a fault that shows in company, twice, and not apart: name the company that it takes."""
    plugin, wanted = sighting.case.plugin, rules.faults(sighting.problems).keys()
    base = bench.with_needs([plugin])

    def shows_with(others: list[Plugin]) -> bool:
        trial = bench.run(base | bench.with_needs(others))
        return bool(wanted & _sight(bench, plugin, trial).problems.keys())

    partners = shrink([other for other in sighting.case.trial.plugins if other not in base], shows_with)
    return _naming(partners, sighting) if partners and shows_with(partners) else _flaky(sighting)


def _find_wreckers(
    bench: Bench, pool: list[Plugin], failed: Trial, judged: dict[Plugin, Sighting]
) -> dict[Plugin, Sighting]:
    """For a host that fails while no rule points at anyone: find the plugins that it takes."""
    trials = {frozenset(failed.plugins): failed}

    def trial_of(plugins: list[Plugin]) -> Trial:
        company = frozenset(plugins)
        if company not in trials:
            trials[company] = bench.run(company)
        return trials[company]

    def wrecks(plugins: list[Plugin]) -> bool:
        # Parted from what it needs, a plugin waits, and some hosts abort for that alone.
        return not trial_of(list(bench.with_needs(plugins))).sound

    wreckers = shrink(pool, wrecks)
    company = bench.with_needs(wreckers)
    again = bench.run(company)
    sightings = {plugin: _sight(bench, plugin, again, accused=True) for plugin in wreckers}
    if again.sound:
        return _after_chance_failure(bench, pool, failed)
    if not bench.run(()).sound:
        reason = (
            f"DSH {bench.host.version} now fails even with no plugin. Check this machine's memory and disk."
        )
        return {plugin: replace(_sight(bench, plugin, failed), unjudged=reason) for plugin in pool}
    needed = [plugin for plugin in bench.plugins if plugin in company and plugin not in wreckers]
    if needed and wrecks(needed):
        if unjudged := [plugin for plugin in needed if plugin not in judged]:
            return _find_wreckers(bench, unjudged, trial_of(list(bench.with_needs(needed))), judged)
        reason = f"It needs {listed(other.name for other in needed)}, with which the host does not start."
        return {plugin: replace(_sight(bench, plugin, again), unjudged=reason) for plugin in wreckers}
    return {
        plugin: _naming([other for other in wreckers if other is not plugin], sighting)
        for plugin, sighting in sightings.items()
    }


def _after_chance_failure(bench: Bench, pool: list[Plugin], failed: Trial) -> dict[Plugin, Sighting]:
    """A failure that cannot be repeated convicts nobody, and must not pass unmentioned."""
    reason = (
        f"DSH {bench.host.version} failed to start in some trials and not in others, "
        "and no plugin could be shown to be the cause. Run the command again."
    )
    return {plugin: replace(_sight(bench, plugin, failed), unjudged=reason) for plugin in pool}


def _naming(partners: list[Plugin], sighting: Sighting) -> Sighting:
    if not partners:
        return sighting
    prefix = f"Only together with {listed(partner.name for partner in partners)}. "
    problems = {
        key: replace(problem, message=prefix + problem.message, partners=tuple(partners))
        for key, problem in rules.faults(sighting.problems).items()
    }
    return replace(sighting, problems=sighting.problems | problems)
