"""Which jobs decide a cell. Nothing here runs anything.

A plugin is checked on each host, oldest first, until it works on one. On every later host it is gated against
that one. The cells follow from the outcomes alone, so neither sharding nor the order of work can change them.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from msgspec.structs import replace

from dshrig.checks.load import pending_inject
from dshrig.checks.wording import listed, quoted
from dshrig.matrix.cells import cell_of, unknown_cell
from dshrig.matrix.job import Job, Outcome
from dshrig.reports.matrix import Cell
from dshrig.reports.model import PluginResult


class _Undecided(Exception):
    """A job has yet to run."""


@dataclass(frozen=True)
class Decided:
    cell: Cell
    job: Job
    outcome: Outcome


@dataclass
class Plan:
    # Each plugin that can run, in the user's order, with those that it declares a need for.
    needs: Mapping[str, Collection[str]]
    # Those that can run, oldest first.
    hosts: Sequence[str]
    outcome_of: Callable[[Job], Outcome | None]
    # What the rows asked for and did not get, each once.
    missing: dict[Job, None] = field(default_factory=dict)

    def row(self, plugin: str, wanted: Collection[str]) -> Iterator[Decided]:
        """The wanted cells that can be decided by now."""
        baseline, company = None, self._with_needs([plugin])
        last = max((index for index, host in enumerate(self.hosts) if host in wanted), default=-1)
        for host in self.hosts[: last + 1]:
            if baseline and host not in wanted:
                continue
            decided = None
            with suppress(_Undecided):
                decided = self._decide(plugin, Job(plugins=company, baseline=baseline, target=host))
            if decided and host in wanted:
                yield decided
            if baseline is None:
                if decided is None:
                    return
                if decided.cell.works:
                    baseline, company = host, decided.job.plugins

    def _decide(self, plugin: str, job: Job) -> Decided:
        outcome = self._outcome(job)
        if outcome.problem:
            return Decided(unknown_cell(plugin, job.target, outcome.problem), job, outcome)
        result = outcome.results[plugin]
        cell = cell_of(result, job.target, job.baseline)
        waits = [wait for one in outcome.results.values() for wait in _waits(one)]
        if waits and not cell.works and len(self.needs) > 1:
            providers, problem = self._providers(job, waits)
            company = self._with_needs([*job.plugins, *providers.values()])
            if company != job.plugins:
                return self._decide(plugin, replace(job, plugins=company))
            owed = [
                f"It needs {quoted([service])}, a service that {provider} fails to give on {job.target}."
                for service, provider in providers.items()
                if provider != plugin and _is_named(service, _waits(result))
            ]
            if _only_waits(result) and (doubt := owed[0] if owed else problem):
                cell = unknown_cell(plugin, job.target, doubt)
        if not cell.reason and (others := [name for name in job.plugins if name != plugin]):
            cell = replace(cell, reason=f"It ran beside {listed(others)}, which it needs.")
        return Decided(cell, job, outcome)

    def _providers(self, job: Job, waits: list[str]) -> tuple[dict[str, str], str | None]:
        """By awaited service, the plugin that gives it when all boot together; or why that is not known."""
        # Without a baseline, only another host can show what a plugin that fails here would have given.
        others = [] if job.baseline else [host for host in reversed(self.hosts) if host != job.target]
        for host in (job.target, *others):
            census = self._outcome(Job(plugins=tuple(self.needs), target=host, is_census=True))
            if census.problem:
                return {}, f"It waits for a service that another plugin may give. {census.problem}"
            providers = {
                service: result.name
                for result in reversed(census.results.values())
                for service in result.contributions.get("service", ())
                if _is_named(service, waits)
            }
            failing = [
                one for one in census.results.values() if one.verdict != "pass" and not _only_waits(one)
            ]
            if providers or not failing:
                return providers, None
        return {}, None

    def _outcome(self, job: Job) -> Outcome:
        if (outcome := self.outcome_of(job)) is None:
            self.missing[job] = None
            raise _Undecided
        return outcome

    def _with_needs(self, plugins: list[str]) -> tuple[str, ...]:
        for plugin in plugins:
            plugins += set(self.needs[plugin]).difference(plugins)
        return tuple(name for name in self.needs if name in plugins)


def _waits(result: PluginResult) -> list[str]:
    errors = [finding for finding in result.findings if finding.severity == "error"]
    return [finding.message for finding in errors if finding.rule == pending_inject.RULE.id]


def _only_waits(result: PluginResult) -> bool:
    return 0 < len(_waits(result)) == sum(finding.severity == "error" for finding in result.findings)


def _is_named(service: str, waits: list[str]) -> bool:
    return any(quoted([service]) in wait for wait in waits)
