"""Give every plugin a fair trial on one host, in as few boots as that takes.

All boot together first. Each suspect is then tried apart, with only what it needs. The guilty leave, and
the rest boot again, until a boot is clean. A fault is steady once two trials have shown it, or one trial
and the plugin's source.
"""

from dataclasses import replace

from dshrig.base.parallel import parallel_map
from dshrig.checks.case import Trial
from dshrig.checks.load import crash, host_broken, pending_inject
from dshrig.checks.load.second_copy import usurpers
from dshrig.checks.registry import Key
from dshrig.checks.rule import Problem
from dshrig.gate.bench import Bench
from dshrig.gate.clash import find_clash
from dshrig.gate.proof import is_proven
from dshrig.gate.sighting import Sighting, Sightings, agreed, names, repeat, sight
from dshrig.gate.wreckers import find_wreckers, if_host_fails_empty, stranded
from dshrig.plugins.plugin import Plugin
from dshrig.trial.output import last_words


def survey(bench: Bench) -> Sightings:
    judged: Sightings = {}
    doubts: dict[Plugin, str] = {}
    # Each round judges at least one plugin.
    while pool := [plugin for plugin in bench.plugins if plugin not in judged]:
        found = _round(bench, pool, doubts)
        if any(key.rule == host_broken.RULE.id for seen in found.values() for key in seen.faults):
            found = if_host_fails_empty(bench, pool) or found
        judged |= found
    return {plugin: replace(seen, doubt=seen.doubt or doubts.get(plugin)) for plugin, seen in judged.items()}


def _round(bench: Bench, pool: list[Plugin], doubts: dict[Plugin, str]) -> Sightings:
    trial = bench.trial(bench.with_needs(pool))
    if suspects := _suspects(bench, pool, trial):
        return _try_suspects(bench, pool, suspects, doubts)
    if trial.sound:
        return _shielded(bench, pool, trial) or {plugin: sight(bench, plugin, trial) for plugin in pool}
    if stuck := stranded(bench, pool, trial):
        return stuck
    # One failure against two sound boots is chance, or too rare to be traced.
    repeats = [trial]
    for _ in range(2):
        repeats.append(again := bench.trial(trial.plugins, besides=repeats))
        if suspects := _suspects(bench, pool, again):
            return _try_suspects(bench, pool, suspects, doubts)
        if not again.sound:
            return find_wreckers(bench, pool, again)
    return {plugin: _noting_failure(trial, sight(bench, plugin, again)) for plugin in pool}


def _suspects(bench: Bench, pool: list[Plugin], trial: Trial) -> list[Sighting]:
    return [seen for plugin in pool if (seen := sight(bench, plugin, trial)).faults]


def _shielded(bench: Bench, pool: list[Plugin], trial: Trial) -> Sightings:
    """Those whose unhandled error the host only survived because a neighbour swallows such errors."""
    throwers = {trial.owner(error) for error in trial.seen.crashes}
    apart = [sight(bench, one, bench.trial(bench.with_needs([one]))) for one in pool if one in throwers]
    crashing = [seen for seen in apart if any(key.rule == crash.RULE.id for key in seen.faults)]
    return {seen.case.plugin: agreed(seen, repeat(bench, seen)) for seen in crashing}


def _waits(key: Key) -> bool:
    return key.rule == pending_inject.RULE.id


def _try_suspects(
    bench: Bench, pool: list[Plugin], suspects: list[Sighting], doubts: dict[Plugin, str]
) -> Sightings:
    trial = suspects[0].case.trial
    # A wait is judged last and in full company: its provider may be any of the other suspects.
    culprits = [seen for seen in suspects if not all(map(_waits, seen.faults))]
    if not culprits:
        return {seen.case.plugin: agreed(seen, repeat(bench, seen)) for seen in suspects}
    if trial.damage:
        # Where the cause of the damage is in plain sight, its victims are spared a trial each.
        culprits = [seen for seen in culprits if usurpers(seen.case)] or culprits
    apart = parallel_map(lambda seen: seen if is_proven(seen) else _try_apart(bench, seen), culprits)
    guilty = {seen.case.plugin: seen for seen in apart if seen.faults}
    if trial.damage:
        # On a damaged host, healthy plugins fail too.
        return guilty or stranded(bench, pool, trial) or find_wreckers(bench, pool, trial)
    if not guilty:
        return {culprits[0].case.plugin: find_clash(bench, culprits[0])}
    reason = (
        f"It fails beside {names(guilty)}, and not apart. Deal with that first, and run the command again."
    )
    doubts |= {seen.case.plugin: reason for seen in apart if not seen.faults}
    return guilty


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
        others.append(repeat(bench, first))
    return agreed(speaker, first, *others)


def _noting_failure(failed: Trial, seen: Sighting) -> Sighting:
    note = Problem(
        subject="once",
        severity="note",
        message=f"{seen.case.host_name} failed in one of three boots with {len(failed.plugins)} plugins, "
        f"and nothing points at any of them: {last_words(failed.seen.output)}",
        advice="If it happens again, try the plugins one by one.",
    )
    return replace(seen, problems=seen.problems | {Key(host_broken.RULE.id, note.subject): note})
