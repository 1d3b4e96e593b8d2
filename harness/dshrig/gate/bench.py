"""One host, ready to try sets of plugins on."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from threading import Lock

from dshrig.hosts.host import Host
from dshrig.plugins.plugin import Plugin
from dshrig.rules.case import Case, Trial
from dshrig.trial.control import Control
from dshrig.trial.observation import Observation, Skip
from dshrig.trial.setup import Setup


@dataclass(eq=False)
class Bench:
    host: Host
    control: Control
    # All that are under test, in the order in which a profile would list them.
    plugins: tuple[Plugin, ...]
    # The setup that every trial here starts from.
    setup: Setup
    boot: Callable[[Setup], Observation]
    _refusals: dict[Plugin, Skip] = field(default_factory=dict)
    _exemptions: frozenset[str] = frozenset()
    _needs: dict[Plugin, frozenset[Plugin]] = field(default_factory=dict)
    _lock: Lock = field(default_factory=Lock)

    def run(self, plugins: Iterable[Plugin], patient_with: tuple[Plugin, ...] = ()) -> Trial:
        """Boot exactly these plugins. Those that the version gate refuses are let through."""
        chosen = set(plugins)
        company = tuple(plugin for plugin in self.plugins if plugin in chosen)
        while True:
            setup = replace(
                self.setup, plugins=company, exemptions=self._exemptions, patient_with=patient_with
            )
            trial = Trial(self.host, self.control, company, self.boot(setup))
            if self._note_refusals(trial) <= setup.exemptions:
                self._note_needs(trial)
                return trial

    def case(self, plugin: Plugin, trial: Trial, accused: bool = False) -> Case:
        return Case(plugin, trial, self._refusals.get(plugin), accused)

    def with_needs(self, plugins: Iterable[Plugin]) -> frozenset[Plugin]:
        """The plugins, and those that were seen to provide the services or rows that they use."""
        company = list(plugins)
        for plugin in company:
            company += self._needs.get(plugin, frozenset()).difference(company)
        return frozenset(company)

    def _note_refusals(self, trial: Trial) -> set[str]:
        refused = set()
        with self._lock:
            for skip in trial.seen.skips:
                for plugin in trial.plugins:
                    if skip.incompatible and (
                        skip.bundle in plugin.bundles or skip.row in plugin.inserted_ids
                    ):
                        self._refusals.setdefault(plugin, skip)
                        refused.add(skip.incompatible)
            self._exemptions |= refused
        return refused

    def _note_needs(self, trial: Trial) -> None:
        providers = {
            added.name: trial.owner(added) for added in trial.seen.accepted if added.kind == "service"
        }
        for plugin in trial.plugins:
            case = Case(plugin, trial)
            services = {name for unit in (*case.rows, *case.fibers) for name in unit.inject}
            changed = {row.id for row in plugin.rows if not row.inserted}
            needs = {provider for name in services if (provider := providers.get(name))}
            needs |= {other for other in trial.plugins if other.inserted_ids & changed}
            peers = plugin.manifest.names("peerDependencies") if plugin.manifest else []
            needs |= {other for other in trial.plugins if other.name in peers}
            with self._lock:
                self._needs[plugin] = self._needs.get(plugin, frozenset()) | needs
