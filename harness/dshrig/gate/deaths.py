"""A host that fails while no rule, and no trial of a plugin apart, points at anyone."""

from dshrig.checks.inquiry import Doubt
from dshrig.checks.load import host_broken
from dshrig.checks.registry import Key, faults
from dshrig.gate.record import Record
from dshrig.gate.standing import Standing, beside
from dshrig.plugins.plugin import Plugin

# One failure against two sound boots is chance, or too rare to be traced.
_BOOTS_TO_RULE_OUT = 3


def fails_empty(record: Record) -> bool:
    """Where no trial has gone well, the machine may be the cause."""
    boots = list(record.boots.values())
    cases = (record.case(plugin, boot) for boot in boots for plugin in boot.plugins)
    if len(boots) < 2 or any(boot.sound and boot.plugins for boot in boots):
        return False
    if any(faults(record.evidence.inspect(case)) for case in cases):
        return False
    return not (record.boot(()).sound or record.boot((), attempt=1).sound)


def trace_deaths(record: Record, standings: dict[Plugin, Standing]) -> None:
    """Plugins that each leave the host whole must do so together as well."""
    # What fails without a neighbour's package is judged without that neighbour.
    borrowers = {one for one in standings if standings[one].faults and record.needs.lenders(one)}
    left_out = record.stoppers | borrowers
    pool = list(standings)
    while pool := [plugin for plugin in pool if not record.needs.company(plugin) & left_out]:
        if not (left_out := set(_trace(record, standings, pool))):
            return


def _trace(record: Record, standings: dict[Plugin, Standing], pool: list[Plugin]) -> list[Plugin]:
    """One group that is to blame. The host may fail for another as well."""
    boots = [boot for boot in record.boots.values() if set(pool) <= set(boot.plugins)]
    if len(pool) < 2 or any(boot.sound and len(boot.plugins) > len(pool) for boot in boots):
        return []
    if (first := record.boot(pool)).sound:
        return []
    is_rare = all(record.boot(pool, attempt).sound for attempt in range(1, _BOOTS_TO_RULE_OUT))
    deaths = [boot for boot in record.boots.values() if not boot.sound and set(boot.plugins) <= set(pool)]
    if is_rare and len(deaths) == 1:
        note = host_broken.failed_once(first)
        for plugin in pool:
            standings[plugin].problems[Key(host_broken.RULE.id, note.subject)] = note
        return []
    group = pool if is_rare else record.needs.fewest(pool, lambda some: not record.boot(some).sound)
    if is_rare or record.boot(group).sound or record.boot(group, attempt=1).sound:
        for plugin in pool:
            standings[plugin].doubts.append(Doubt("host-keeps-dying", first.host.version))
        return []
    for plugin in group:
        found = faults(record.evidence.inspect(record.case(plugin, record.boot(group), accused=True)))
        partners = [other for other in group if other is not plugin]
        standings[plugin].problems |= {key: beside(partners, fault) for key, fault in found.items()}
    return group
