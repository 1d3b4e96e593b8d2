"""The parts of a report that say what ran: the hosts and the checks."""

from typing import Literal

from dshrig.checks.registry import RULES
from dshrig.checks.wording import described, listed, quoted
from dshrig.gate.evidence import Question
from dshrig.hosts.host import Host
from dshrig.reports.model import Check, HostSummary
from dshrig.tools import toolchain
from dshrig.trial.control import Control
from dshrig.trial.observation import Row


def host_summary(
    role: Literal["baseline", "target"],
    requested: str,
    host: Host | None,
    control: Control | None,
    problem: str | None,
) -> HostSummary:
    if host is None:
        return HostSummary(role=role, requested=requested, problem=problem)
    return HostSummary(
        role=role,
        requested=requested,
        version=host.version,
        source=host.source,
        revision=host.revision,
        node=toolchain.node_version(),
        packages={name: package.version for name, package in host.own_packages.items()},
        notes=[*host.repairs, *map(_disabled_note, control.disabled if control else ())],
        problem=problem,
    )


def _disabled_note(row: Row) -> str:
    if missing := [broken.specifier for broken in row.broken_imports]:
        cause = f"lacks {listed(missing)}"
    else:
        cause = (
            f"fails ({described(row.fault)})"
            if row.fault
            else f"waits for {quoted(row.waiting_for or row.inject)}"
        )
    return f'Row "{row.id}" was disabled: with no plugin present, it {cause}.'


def checks(question: Question | None) -> list[Check]:
    """A rule whose stage has nothing to do in this run is not listed."""
    sides, subjects = (question.sides, question.subjects) if question else ((), ())
    planned = {stage.name for side in sides for stage in side.stages_for(subjects)}
    reasons: dict[str | None, str] = {one.name: one.reason for one in (question.omitted if question else ())}
    result = []
    for rule in RULES:
        if rule.stage and rule.stage not in planned | reasons.keys():
            continue
        reason = reasons.get(rule.stage)
        if not subjects:
            reason = "no plugin was booted"
        elif rule.needs_baseline and len(sides) == 1:
            reason = "it needs a baseline"
        result.append(Check(rule=rule.id, description=rule.description, ran=reason is None, reason=reason))
    return result
