"""What is asked, which trials can answer it, and what they have shown."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import TypeVar

from dshrig.checks import registry
from dshrig.checks.case import Boot, Case
from dshrig.checks.inquiry import Visit
from dshrig.checks.planning import Omitted
from dshrig.checks.registry import Problems
from dshrig.config.model import Config
from dshrig.diff.model import Change
from dshrig.hosts.host import Host
from dshrig.plugins.plugin import Plugin
from dshrig.trial.app import WEB, App
from dshrig.trial.control import Control
from dshrig.trial.observation import Observation, Skip
from dshrig.trial.stage import Stage

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Side:
    """A host as it is observed in one comparison."""

    # Equal where trials are interchangeable.
    key: str
    host: Host = field(compare=False)
    control: Control = field(compare=False)
    stages_for: Callable[[tuple[Plugin, ...]], tuple[Stage, ...]] = field(compare=False)
    app: App = field(default=WEB, compare=False)


@dataclass(frozen=True, kw_only=True)
class Question:
    # The target is the last. `check` has no other.
    sides: tuple[Side, ...]
    # All that there are, in the order in which a profile would list them, and those to be judged.
    plugins: tuple[Plugin, ...]
    subjects: tuple[Plugin, ...]
    # Whether they are to run in one profile, so that a clash between them is a fault.
    together: bool = True
    # Whether they already do, so that a package which one of them brings is there for all.
    installed: bool = False
    # Whether verdicts are all that is wanted: a plugin with one new fault gets no trial for its others.
    is_survey: bool = False
    # The packages whose install scripts have run.
    allow_scripts: tuple[str, ...] = ()
    config: Config = field(default_factory=Config)
    omitted: Sequence[Omitted] = ()
    # From the baseline to the target. Comparing the hosts takes time, and healthy plugins never ask.
    changes: Callable[[], Sequence[Change]] = tuple


@dataclass(frozen=True)
class Trial:
    side: Side
    plugins: tuple[Plugin, ...]
    # As in `Setup`.
    exemptions: frozenset[str] = frozenset()
    placeholders: frozenset[tuple[str, str]] = frozenset()
    patient_with: tuple[Plugin, ...] = ()
    visit: Visit | None = None
    attempt: int = 0
    # It only asks the version gate, and is not made again with the exemptions.
    is_screening: bool = False


@dataclass(frozen=True)
class Wish:
    """A plugin needs another trial, and any that meets this will do."""

    side: Side
    plugin: Plugin
    # Who must be there, who must not, and how many may.
    company: frozenset[Plugin]
    avoids: frozenset[Plugin] = frozenset()
    most: int = 0
    # It is to confirm a fault, and may share that trial with other suspects.
    shares: bool = False
    # It is to confirm a comparison, which takes the same trial on the baseline, and patience on both.
    compares: bool = False
    # It takes the same trial on the baseline, and no patience.
    is_paired: bool = False


class Missing(Exception):
    """The evidence does not tell yet."""

    def __init__(self, *wanted: Trial | Wish) -> None:
        self.wanted = wanted


def each(step: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Takes every step, so that all that they miss is asked for at once."""
    results, wanted = [], list[Trial | Wish]()
    for item in items:
        try:
            results.append(step(item))
        except Missing as missing:
            wanted += missing.wanted
    if wanted:
        raise Missing(*wanted)
    return results


class Evidence:
    """Append-only, so what the rules make of a trial is worked out once."""

    def __init__(self) -> None:
        self._boots: dict[Trial, Boot] = {}
        self._cases: dict[tuple[object, ...], Case] = {}
        self.surfaces = cache(registry.surfaces)
        self._problems: dict[tuple[Case | None, ...], Problems] = {}

    @property
    def boots(self) -> Mapping[Trial, Boot]:
        return self._boots

    def add(self, trial: Trial, seen: Observation) -> None:
        self._boots.setdefault(trial, Boot(trial.side.host, trial.side.control, trial.plugins, seen))

    def of(self, trial: Trial) -> Boot:
        if trial not in self._boots:
            raise Missing(trial)
        return self._boots[trial]

    def case(self, plugin: Plugin, boot: Boot, refusal: Skip | None = None, accused: bool = False) -> Case:
        return self._cases.setdefault((plugin, boot, refusal, accused), Case(plugin, boot, refusal, accused))

    def inspect(self, case: Case) -> Problems:
        if (case,) not in self._problems:
            self._problems[case,] = registry.inspect(case)
        return self._problems[case,]

    def compare(self, baseline: Case | None, target: Case) -> Problems:
        if (baseline, target) not in self._problems:
            self._problems[baseline, target] = registry.compare(baseline, target)
        return self._problems[baseline, target]
