from collections.abc import Iterator

from dshrig.checks.case import Case
from dshrig.checks.rule import Problem, Rule
from dshrig.plugins.plugin import Plugin
from dshrig.trial.observation import Contribution


def _inspect(case: Case) -> Iterator[Problem]:
    yield from _row_ids(case)
    for attempt in case.seen.contributions:
        if not attempt.held_by:
            continue
        # Which of the two comes first is a race, so both are told, in the same words.
        loser, winner = case.trial.owner(attempt), case.trial.owner(attempt.held_by)
        if case.plugin not in (loser, winner):
            continue
        other = winner if loser is case.plugin else loser
        is_fatal = _was_fatal(attempt, case)
        if is_fatal or (loser is case.plugin and other is not case.plugin):
            yield Problem(
                subject=(attempt.kind, attempt.name),
                severity="error" if is_fatal else "note",
                message=f'The {attempt.kind} "{attempt.name}" is also registered by {_name(other, case)}.',
                advice=f"Rename the {attempt.kind}: only the first to register gets the name.",
                place=case.place(attempt if loser is case.plugin else attempt.held_by),
                partners=(other,) if other else (),
            )


def _was_fatal(attempt: Contribution, case: Case) -> bool:
    faults = [*(unit.fault for unit in (*case.seen.rows, *case.seen.fibers)), *case.seen.crashes]
    return any(fault and attempt.rejected and attempt.rejected.message in fault.message for fault in faults)


def _row_ids(case: Case) -> Iterator[Problem]:
    """Read from the patches: one host aborts before it has any rows, and another drops the earlier row."""
    host_ids = {row.id for row in case.trial.control.seen.rows}
    inserts = [
        (plugin, row) for plugin in case.trial.plugins for row in plugin.rows if row.inserted and row.id
    ]
    for row in (row for plugin, row in inserts if plugin is case.plugin):
        others = [plugin for plugin, other in inserts if other.id == row.id and other is not row]
        if others or row.id in host_ids:
            yield Problem(
                subject=("row", row.id),
                message=f'The row id "{row.id}" is also used by {_name(next(iter(others), None), case)}.',
                advice="Give the row an id of its own. To change a row, patch it by id with no `insert`.",
                place=(row.file, row.line),
                partners=tuple(others),
            )


def _name(other: Plugin | None, case: Case) -> str:
    if other is None:
        return f"{case.host_name} itself"
    return "another part of this plugin" if other is case.plugin else other.name


RULE = Rule("duplicate", "Its row ids, tools, routes and other names are not taken", _inspect)
