from collections.abc import Iterator

from msgspec.structs import replace

from dshrig.checks.case import Case
from dshrig.checks.causes import Cause, Remedy
from dshrig.checks.rule import Problem, Rule, version
from dshrig.plugins.plugin import Plugin
from dshrig.trial.observation import Contribution


def _inspect(case: Case) -> Iterator[Problem]:
    yield from _row_ids(case)
    for attempt in case.seen.contributions:
        if not attempt.held_by:
            continue
        # Which of the two comes first is a race, so both are told, in the same words.
        loser, winner = case.boot.owner(attempt), case.boot.owner(attempt.held_by)
        if case.plugin not in (loser, winner):
            continue
        other = winner if loser is case.plugin else loser
        is_fatal = _was_fatal(attempt, case)
        if is_fatal or (loser is case.plugin and other is not case.plugin):
            yield Problem(
                subject=(attempt.kind, attempt.name),
                severity="error" if is_fatal else "note",
                cause=_shared(Cause("taken", what=attempt.kind, name=attempt.name), other, case),
                remedy=Remedy("rename", name=attempt.kind),
                place=case.place(attempt if loser is case.plugin else attempt.held_by),
                partners=(other,) if other else (),
                is_certain=is_fatal,
            )


def _was_fatal(attempt: Contribution, case: Case) -> bool:
    faults = [*(unit.fault for unit in (*case.seen.rows, *case.seen.fibers)), *case.seen.crashes]
    return any(fault and attempt.rejected and attempt.rejected.message in fault.message for fault in faults)


def _row_ids(case: Case) -> Iterator[Problem]:
    """Read from the patches: one host aborts before it has any rows, and another drops the earlier row."""
    inserts = [
        (plugin, row) for plugin in case.boot.plugins for row in plugin.rows if row.inserted and row.id
    ]
    for row in (row for plugin, row in inserts if plugin is case.plugin):
        namesakes = [(plugin, other) for plugin, other in inserts if other.id == row.id and other is not row]
        hosts, kept = case.boot.control.seen.row(row.id), case.seen.row(row.id)
        if not namesakes and not hosts:
            continue
        others, rows = [plugin for plugin, _ in namesakes], [row, *(other for _, other in namesakes)]
        is_repeat = all(one.module == row.module for one in (*rows, hosts) if one)
        is_alike = is_repeat and not any(one.config_lines for one in rows)
        is_harmless = is_alike and kept and kept.state != "disabled"
        yield Problem(
            subject=("row", row.id),
            severity="note" if is_harmless else "error",
            cause=_shared(Cause("row-taken", row=row.id or ""), next(iter(others), None), case),
            remedy=Remedy("remove-row" if is_repeat else "rename-row"),
            place=(row.file, row.line),
            partners=tuple(others),
            # A neighbour may be why there are no rows.
            is_certain=not is_alike or len(case.boot.plugins) <= len({case.plugin, *others}),
        )


def _shared(cause: Cause, other: Plugin | None, case: Case) -> Cause:
    """With the host or the plugin that has the name too, or with neither where it is this plugin."""
    if other is None:
        return replace(cause, host=version(case))
    return cause if other is case.plugin else replace(cause, plugin=other.name)


RULE = Rule("duplicate", "Its row ids, tools, routes and other names are not taken", _inspect)
