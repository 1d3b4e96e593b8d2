"""What the trials have shown of one plugin on one host."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from dshrig.checks import registry as rules
from dshrig.checks.case import Case, Trial
from dshrig.checks.registry import Key, Problems
from dshrig.checks.wording import listed
from dshrig.gate.bench import Bench
from dshrig.plugins.plugin import Plugin


@dataclass(frozen=True)
class Sighting:
    """A plugin in the trial that speaks for it."""

    case: Case
    problems: Problems
    # The faults that a repeat did not show.
    unsteady: frozenset[Key] = frozenset()
    # Why it may have more faults than these.
    doubt: str | None = None
    # By service, the plugin that fails on this host, and whose source would provide it.
    failed_providers: dict[str, Plugin] = field(default_factory=dict)

    @property
    def faults(self) -> Problems:
        return rules.faults(self.problems)


Sightings = dict[Plugin, Sighting]


def sight(bench: Bench, plugin: Plugin, trial: Trial, accused: bool = False) -> Sighting:
    case = bench.case(plugin, trial, accused)
    return Sighting(case, rules.inspect(case))


def common_company(before: Sighting, after: Sighting) -> frozenset[Plugin]:
    """Those present on both hosts. Among them, a neighbour's absence cannot pass for a change."""
    return frozenset(before.case.trial.plugins).intersection(after.case.trial.plugins)


def repeat(bench: Bench, seen: Sighting) -> Sighting:
    """The same company once more, and a third time if the host died before it could show anything."""
    first = seen.case.trial
    again = bench.trial(first.plugins, besides=[first])
    if first.seen.rows and not again.seen.rows:
        again = bench.trial(first.plugins, besides=[first, again])
    return sight(bench, seen.case.plugin, again, seen.case.accused)


def agreed(speaker: Sighting, *others: Sighting) -> Sighting:
    """The first sighting, with every fault that only one of them all has shown marked as unsteady."""
    counts = Counter(key for seen in (speaker, *others) for key in seen.faults)
    once = {
        key: fault for seen in (speaker, *others) for key, fault in seen.faults.items() if counts[key] == 1
    }
    return replace(speaker, problems=once | speaker.problems, unsteady=frozenset(once))


def unjudged(seen: Sighting, reason: str) -> Sighting:
    kept = {key: problem for key, problem in seen.problems.items() if key not in seen.faults}
    return Sighting(seen.case, kept, doubt=reason)


def names(plugins: Iterable[Plugin]) -> str:
    return listed(plugin.name for plugin in plugins)
