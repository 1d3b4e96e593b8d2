import re
from collections.abc import Iterator
from functools import partial

from dshrig.checks.case import Case, Place
from dshrig.checks.causes import Cause, Remedy, quote
from dshrig.checks.rule import Problem, Rule, version
from dshrig.javascript.packages import split_specifier
from dshrig.plugins.patch import PatchRow
from dshrig.trial.observation import Fault, Row

# Some hosts add where the value is written.
_KEY = re.compile(r"\(at (.+?)(?:, .+:\d+:\d+)?\)$", re.MULTILINE)


def is_config_fault(fault: Fault) -> bool:
    return fault.name == "ValidationError" and fault.message.startswith("invalid config")


def _inspect(case: Case) -> Iterator[Problem]:
    for patch in filter(partial(_lacks_insert, case), case.plugin.rows):
        cause, place = Cause("not-inserted", row=patch.id or ""), (patch.file, patch.line)
        yield Problem(
            subject=patch.id, cause=cause, remedy=Remedy("insert-row"), place=place, is_certain=True
        )
    for row in case.seen.rows:
        patches = [patch for patch in case.plugin.rows if patch.id == row.id and patch.config_lines]
        if row.fault and is_config_fault(row.fault) and (patches or case.owns(row)):
            yield Problem(
                subject=row.id,
                cause=Cause("rejected", row=row.id, error=quote(row.fault)),
                remedy=Remedy("change-config", package=row.module),
                place=_place_of_key(patches[-1], row.fault) if patches else case.place(row),
            )


def _lacks_insert(case: Case, patch: PatchRow) -> bool:
    """Its only row for its own code is one that nothing brings."""
    is_own = bool(patch.module) and split_specifier(patch.module or "")[0] == case.plugin.name
    is_absent = case.seen.settled and not (case.left_out or case.rows or case.seen.row(patch.id))
    return is_own and is_absent and not patch.inserted


def _place_of_key(patch: PatchRow, fault: Fault) -> Place:
    keys = _KEY.findall(fault.message)
    named = [line for key, line in patch.config_lines.items() if key in keys]
    return patch.file, min(named, default=patch.line)


def _compare(baseline: Case | None, target: Case) -> Iterator[Problem]:
    """The host ignores a row or key that it does not know, and the setting silently stops working."""
    if not target.seen.settled or target.left_out:
        return
    for patch in target.plugin.rows:
        before = baseline.seen.row(patch.id) if baseline else None
        if after := target.seen.row(patch.id):
            if before:
                yield from _lost_keys(patch, before, after, target)
        elif not (patch.inserted or _lacks_insert(target, patch)) and (before or not baseline):
            is_error = baseline and not patch.only_disables and not _patches_a_new_row(baseline, target)
            yield Problem(
                subject=patch.id,
                severity="error" if is_error else "note",
                cause=Cause("no-row", missing="row", host=version(target), row=patch.id or ""),
                remedy=Remedy("replace-row"),
                place=(patch.file, patch.line),
                is_certain=bool(is_error),
            )


def _patches_a_new_row(baseline: Case, target: Case) -> bool:
    """A patch for both hosts names the old row and its successor, and each host ignores one."""
    changed = [patch.id for patch in target.plugin.rows if not patch.inserted]
    return any(target.seen.row(row_id) and not baseline.seen.row(row_id) for row_id in changed)


def _lost_keys(patch: PatchRow, before: Row, after: Row, target: Case) -> Iterator[Problem]:
    if any(key in after.config_keys and key not in before.config_keys for key in patch.config_lines):
        return
    for key, line in patch.config_lines.items():
        parent = key.rpartition(".")[0]
        siblings = [other for other in after.config_keys if other.rpartition(".")[0] == parent]
        if key in before.config_keys and key not in after.config_keys and siblings:
            offered = [other for other in siblings if other not in before.config_keys] or siblings
            yield Problem(
                subject=(patch.id, key),
                cause=Cause(
                    "no-setting", missing="config-key", host=version(target), row=after.id, setting=key
                ),
                remedy=Remedy("replace-setting", candidates=tuple(offered)),
                place=(patch.file, line),
                is_certain=True,
            )


RULE = Rule(
    "invalid-config", "Its patch names rows, keys and values that the host accepts", _inspect, _compare
)
