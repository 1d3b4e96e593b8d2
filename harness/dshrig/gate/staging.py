"""Settle which stages run, and what each shows on the empty hosts."""

from dataclasses import dataclass

from dshrig.base.parallel import parallel_map
from dshrig.checks.planning import Omitted, Run, plan_stages
from dshrig.hosts.host import Host
from dshrig.plugins.plugin import Plugin
from dshrig.trial.control import Control, StageFailed, staged_control
from dshrig.trial.stage import Stage


@dataclass(frozen=True)
class Staged:
    host: Host
    control: Control
    stages: tuple[Stage, ...]


def stage_hosts(run: Run) -> tuple[list[Staged], list[Omitted]]:
    """A stage that cannot run on one host runs on neither, as its results are only good in pairs."""
    hosts = [host for host in (run.baseline, run.target) if host]
    plans = [plan_stages(run, host) for host in hosts]
    omitted = {plan.name: plan for planned in plans for plan in planned if isinstance(plan, Omitted)}

    def stage(index: int) -> Staged:
        usable = [plan for plan in plans[index] if isinstance(plan, Stage) and plan.name not in omitted]
        stages = tuple(sorted(usable, key=lambda stage: stage.order))
        return Staged(hosts[index], staged_control(hosts[index], stages, run.progress, run.sandbox), stages)

    while True:
        try:
            return parallel_map(stage, range(len(hosts))), list(omitted.values())
        except StageFailed as failure:
            affected: frozenset[Plugin] = failure.stage.only_with or frozenset(run.plugins)
            omitted[failure.stage.name] = Omitted(failure.stage.name, str(failure), affected)
