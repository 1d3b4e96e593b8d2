"""When one trial is enough: a plugin cannot load, and its source shows why."""

from dshrig.checks.case import Case
from dshrig.checks.load import import_failed, packaging
from dshrig.gate.sighting import Sighting
from dshrig.javascript.packages import split_specifier
from dshrig.trial.observation import BrokenImport, Row

_IMPORT_RULES = {import_failed.RULE.id, packaging.RULE.id}


def is_proven(seen: Sighting) -> bool:
    """Whether a trial apart could neither clear the plugin of a fault nor show another."""
    case = seen.case
    return (
        {key.rule for key in seen.faults} <= _IMPORT_RULES
        and bool(case.rows)
        and all(any(_is_cause(broken, row) for broken in row.broken_imports) for row in case.rows)
        and all(_is_own(broken, case) for row in case.rows for broken in row.broken_imports)
        and not _borrows(case)
        and not _may_have_more(case)
    )


def _is_cause(broken: BrokenImport, row: Row) -> bool:
    """Whether Node's error names the same thing, so that the source and the boot are two witnesses."""
    package, file = split_specifier(broken.specifier)[0], broken.specifier.rpartition("/")[2]
    name = broken.symbol or (package if broken.missing == "package" else file)
    return row.fault is not None and name in row.fault.message


def _is_own(broken: BrokenImport, case: Case) -> bool:
    """A neighbour's copy of a package takes the place of the host's, and may lack what that one has."""
    package = f"node_modules/{split_specifier(broken.specifier)[0]}"
    is_neighbours = any(package in other.packages for other in case.trial.plugins if other is not case.plugin)
    return not is_neighbours and (broken.at is None or case.plugin.own_file(broken.at.path) is not None)


def _borrows(case: Case) -> bool:
    """An import that only a neighbour satisfies is a further fault, which shows apart."""
    imported = {f"node_modules/{name}" for row in case.rows for name in row.imported_packages}
    lent = {place for other in case.trial.plugins for place in other.packages} - case.plugin.packages.keys()
    return not imported.isdisjoint(lent)


def _may_have_more(case: Case) -> bool:
    """A browser half, and a patch of other rows, are only judged on a host that has not been cut short."""
    plugin, seen = case.plugin, case.seen
    has_other_parts = plugin.has_browser_half or not all(row.inserted for row in plugin.rows)
    is_cut_short = bool(not seen.settled or seen.during or case.trial.damage or seen.stage_failures)
    return has_other_parts and is_cut_short
