from collections.abc import Iterator

from msgspec.structs import replace
from tree_sitter import Node

from dshrig.checks.api.catalogue import DEFINITION
from dshrig.checks.api.losses import (
    MEMBERS,
    Told,
    Weighed,
    is_adapted,
    losses,
    other_problems,
    problem_of,
    untold,
)
from dshrig.checks.api.resolver import package_of
from dshrig.checks.case import Case
from dshrig.checks.causes import Cause, Remedy
from dshrig.checks.rule import Problem, Rule, version
from dshrig.checks.tripwires.fallback import Outcome, outcome
from dshrig.checks.tripwires.result import NAME, Read, Removed, Tripwires
from dshrig.checks.tripwires.source import Source, read_source
from dshrig.javascript.syntax import FUNCTIONS, enclosing, field
from dshrig.plugins.plugin import Plugin

# Rules that report where a missing member leads, a few lines or calls away from the read.
_CONSEQUENCES = ("apply-failed", "crash", "logged-error", "lost-contribution", "unclean-exit")
_LOAD_FAULTS = ("apply-failed", "import-failed", "lost-contribution")


def _cause(result: Outcome | None) -> Cause:
    if result in (Outcome.LOSES, Outcome.SKIPS):
        return Cause("loses" if result is Outcome.LOSES else "skips")
    return Cause("defaults" if result is Outcome.DEFAULTS else "reads")


def _compare(baseline: Case | None, target: Case) -> Iterator[Problem]:
    if not baseline:
        return
    wires = None if target.boot.damage else target.seen.stage(NAME, Tripwires)
    reads = [
        (read, wires.watched[read.wire], file)
        for read in (wires.reads if wires else ())
        if wires and (file := target.plugin.own_file(read.path))
    ]
    found = [one for one in losses(baseline, target) if one.loss.entry.subject in MEMBERS]
    is_worth_asking = reads or any(one.severity for one in found)
    others = other_problems(baseline, target) if is_worth_asking else []
    told = [(rule, problem) for rule, problem in others if problem.severity == "error"]
    by_place = {(one.loss.file, one.loss.line, one.loss.key): one.loss for one in found}
    ran = set()
    for read, removed, file in reads:
        source = _source_of(target.plugin, file)
        node = source.read_at(removed.key, read.line, read.offset) if source else None
        line = (field(node, "property") or node).start_point.row + 1 if node else read.line
        loss = by_place.get((file, line, removed.key))
        ran.add((file, line, removed.key))
        result = outcome(node, removed.successors) if node else None
        # The resolver also knows what only the target has, and so a fallback by its use.
        if loss and result in (Outcome.SKIPS, Outcome.DEFAULTS):
            result = min(result, loss.outcome)
        if result is Outcome.DEFAULTS and is_adapted(baseline, target):
            continue
        if result is not Outcome.FALLS_BACK and not _is_told(read, removed, file, node, told):
            is_made_up_for = result is Outcome.SKIPS and is_adapted(baseline, target)
            yield _problem(removed, (file, read.line), result, is_made_up_for, target)
    unread = [one for one in found if (one.loss.file, one.loss.line, one.loss.key) not in ran]
    yield from (_unread(one, target) for one in untold(unread, told))


def _unread(found: Weighed, case: Case) -> Problem:
    loss, is_error = found.loss, found.severity == "error"
    name = f"{loss.owner.rpartition('#')[2]}.{loss.key}"
    is_unseen = loss.entry.state == "unsure"
    if loss.owner.endswith(DEFINITION):
        cause = Cause("ignored", member=name)
    elif is_unseen or (loss.outcome is Outcome.LOSES and not is_error):
        cause = Cause("unseen" if is_unseen else "unreached", member=name)
    else:
        cause = replace(_cause(loss.outcome), member=name)
    remedy = Remedy(
        "replace-member" if is_error or is_unseen else "add-scenario", name=name.partition(".")[0]
    )
    return problem_of(found, name, cause, remedy, case)


def _problem(
    removed: Removed, place: tuple[str, int], result: Outcome | None, is_made_up_for: bool, case: Case
) -> Problem:
    is_error = result is not None and not result.is_served and not is_made_up_for
    return Problem(
        subject=(removed.key, *place, result),
        severity="error" if is_error else "note",
        cause=replace(
            _cause(result),
            missing="member" if removed.module else "service-member",
            host=version(case),
            member=removed.name,
        ),
        remedy=Remedy("replace-member", name=removed.name.partition(".")[0], candidates=removed.successors),
        place=place,
        is_certain=is_error,
    )


def _is_told(read: Read, removed: Removed, file: str, node: Node | None, told: Told) -> bool:
    function = node and enclosing(node, *FUNCTIONS)
    lines = range(function.start_point.row + 1, function.end_point.row + 2) if function else range(0)
    return any(
        (read.at_load and rule in _LOAD_FAULTS)
        or f".{removed.key} is not " in problem.cause.said
        or problem.place == (file, read.line)
        or (rule in _CONSEQUENCES and problem.place[0] == file and problem.place[1] in lines)
        for rule, problem in told
    )


def _source_of(plugin: Plugin, file: str) -> Source | None:
    package = package_of(plugin)
    path = package / file if package else plugin.files.get(file)
    return read_source(path) if path else None


RULE = Rule(
    "removed-member",
    "It reads no member that the target has lost, unless it falls back",
    compare=_compare,
    needs_baseline=True,
    stage=NAME,
)
