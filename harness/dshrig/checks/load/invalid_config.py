import re
from collections.abc import Iterator

from dshrig.checks.case import Case, Place
from dshrig.checks.rule import Problem, Rule
from dshrig.checks.wording import described
from dshrig.plugins.patch import PatchRow
from dshrig.trial.observation import Fault, Row

# Some hosts add where the value is written.
_KEY = re.compile(r"\(at (.+?)(?:, .+:\d+:\d+)?\)$", re.MULTILINE)


def is_config_fault(fault: Fault) -> bool:
    return fault.name == "ValidationError" and fault.message.startswith("invalid config")


def _inspect(case: Case) -> Iterator[Problem]:
    for row in case.seen.rows:
        patches = [patch for patch in case.plugin.rows if patch.id == row.id and patch.config_lines]
        if row.fault and is_config_fault(row.fault) and (patches or case.owns(row)):
            yield Problem(
                subject=row.id,
                message=f'Row "{row.id}" has an {described(row.fault).removeprefix("ValidationError: ")}',
                advice=f"Change the row's config to what {row.module} accepts.",
                place=_place_of_key(patches[-1], row.fault) if patches else case.place(row),
            )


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
        elif not patch.inserted and (before or not baseline):
            is_error = baseline and not patch.only_disables and not _patches_a_new_row(baseline, target)
            yield Problem(
                subject=patch.id,
                severity="error" if is_error else "note",
                message=f'Its patch changes the row "{patch.id}", which {target.host_name} does not have.',
                advice="Patch the row that took its place, or drop the entry.",
                place=(patch.file, patch.line),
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
                message=f'Row "{patch.id}" has no setting "{key}" on {target.host_name}, which ignores it.',
                advice=f"Use the setting that took its place; the candidates are {', '.join(offered)}.",
                place=(patch.file, line),
            )


RULE = Rule(
    "invalid-config", "Its patch names rows, keys and values that the host accepts", _inspect, _compare
)
