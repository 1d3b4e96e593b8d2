"""One host, ready to try sets of plugins on."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from threading import Lock

from dshrig.checks import registry as rules
from dshrig.checks.case import Case, Trial
from dshrig.checks.load.denied import possible_causes
from dshrig.gate.needs import declared_needs
from dshrig.hosts.host import Host
from dshrig.plugins.plugin import Plugin
from dshrig.trial.control import Control
from dshrig.trial.observation import Observation, Row, Skip
from dshrig.trial.setup import Setup
from dshrig.trial.stage import Stage

_MAX_PLACEHOLDERS = 8


@dataclass
class _Record:
    trials: list[Trial] = field(default_factory=list)
    # Held during a boot, so that two who ask for the same company share it.
    lock: Lock = field(default_factory=Lock)


@dataclass(eq=False)
class Bench:
    host: Host
    control: Control
    # All that are under test, in the order in which a profile would list them.
    plugins: tuple[Plugin, ...]
    # The setup that every trial here starts from.
    setup: Setup
    boot: Callable[[Setup], Observation]
    _records: dict[frozenset[Plugin], _Record] = field(default_factory=lambda: defaultdict(_Record))
    _refusals: dict[Plugin, Skip] = field(default_factory=dict)
    _exemptions: frozenset[str] = frozenset()
    _placeholders: frozenset[tuple[str, str]] = frozenset()
    _providers: dict[str, Plugin] = field(default_factory=dict)
    _required: dict[Plugin, set[str]] = field(default_factory=lambda: defaultdict(set))
    _optional: dict[Plugin, set[str]] = field(default_factory=lambda: defaultdict(set))
    _lock: Lock = field(default_factory=Lock)

    def trial(self, plugins: Iterable[Plugin], besides: Collection[Trial] = ()) -> Trial:
        """The latest trial of exactly these plugins. Boots only if there is none besides those given."""
        company = frozenset(plugins)
        with self._lock:
            record = self._records[company]
        with record.lock:
            if all(trial in besides for trial in record.trials):
                record.trials.append(self.run(company))
            return next(trial for trial in reversed(record.trials) if trial not in besides)

    def run(self, plugins: Iterable[Plugin], patient_with: tuple[Plugin, ...] = ()) -> Trial:
        """Boot exactly these plugins. Those that the version gate refuses are let through.

        One that fails for want of a variable, such as a credential, gets a placeholder.
        """
        chosen = set(plugins)
        company = tuple(plugin for plugin in self.plugins if plugin in chosen)
        while True:
            setup = replace(
                self.setup,
                plugins=company,
                exemptions=self._exemptions,
                placeholders=self._placeholders,
                patient_with=patient_with,
            )
            trial = Trial(self.host, self.control, company, self.boot(setup))
            if not self._note_refusals(setup, trial) and not self._note_variables(setup, trial):
                self._note_services(trial)
                return trial

    def visit(self, plugins: Iterable[Plugin], stage: Stage) -> Observation:
        """A boot for this stage alone, which is no trial of the plugins."""
        return self.boot(
            replace(
                self.setup,
                plugins=tuple(plugins),
                exemptions=self._exemptions,
                placeholders=self._placeholders,
                stages=(stage,),
            )
        )

    def case(self, plugin: Plugin, trial: Trial, accused: bool = False) -> Case:
        """A plugin that boots alone is the only one to accuse."""
        return Case(plugin, trial, self._refusals.get(plugin), accused or len(trial.plugins) == 1)

    def refuses(self, plugin: Plugin) -> bool:
        return plugin in self._refusals

    def with_needs(self, plugins: Iterable[Plugin], optional: bool = True) -> frozenset[Plugin]:
        """The plugins, and those that are known to provide the services, rows or packages that they use.

        A service is optional where only a nested part waits for it.
        """
        company = list(plugins)
        for plugin in company:
            company += self._needs(plugin, optional).difference(company)
        return frozenset(company)

    def _needs(self, plugin: Plugin, optional: bool) -> set[Plugin]:
        declared = declared_needs(plugin, self.plugins, optional_peers=True)
        with self._lock:
            services = self._required[plugin] | (self._optional[plugin] if optional else set())
            return declared | {self._providers[name] for name in services & self._providers.keys()}

    def _note_refusals(self, setup: Setup, trial: Trial) -> bool:
        refusals = [(plugin, skip) for skip in trial.seen.skips for plugin in setup.turns_away(skip)]
        with self._lock:
            for plugin, skip in refusals:
                self._refusals.setdefault(plugin, skip)
            self._exemptions |= {skip.incompatible for _, skip in refusals if skip.incompatible}
        return bool(refusals)

    def _note_variables(self, setup: Setup, trial: Trial) -> bool:
        wanted = {
            (case.plugin.name, cause.target)
            for case in (self.case(plugin, trial) for plugin in trial.plugins)
            for key, fault in rules.faults(rules.inspect(case)).items()
            for cause in possible_causes(case, key.rule, fault)
            if cause.kind == "variable"
        }
        # A plugin that makes up a new name each time must not keep the boots going.
        if len(setup.placeholders) > _MAX_PLACEHOLDERS * len(self.plugins):
            return False
        with self._lock:
            self._placeholders |= wanted
        return not wanted <= setup.placeholders

    def _note_services(self, trial: Trial) -> None:
        """Kept across trials: a provider and its consumer may never have started in the same one."""
        with self._lock:
            for added in trial.seen.accepted:
                if added.kind == "service" and (provider := trial.owner(added)):
                    self._providers.setdefault(added.name, provider)
            for unit in (*trial.seen.rows, *trial.seen.fibers):
                if consumer := trial.owner(unit):
                    uses = self._required if isinstance(unit, Row) else self._optional
                    uses[consumer].update(unit.inject)
