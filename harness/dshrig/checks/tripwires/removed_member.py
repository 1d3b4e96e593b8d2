from collections.abc import Iterator
from pathlib import Path

from tree_sitter import Node

from dshrig.checks.case import Case
from dshrig.checks.causes import Cause, Remedy
from dshrig.checks.load.logged_error import has_run
from dshrig.checks.rule import Problem, Rule, version
from dshrig.checks.tripwires.fallback import Outcome, outcome
from dshrig.checks.tripwires.result import NAME, Read, Removed, Tripwires
from dshrig.checks.tripwires.source import enclosing, read_source
from dshrig.checks.tripwires.unreached import host_side_files, may_mention, unguarded_reads
from dshrig.diff.model import Subject
from dshrig.javascript.syntax import FUNCTIONS
from dshrig.plugins.plugin import Plugin

# Rules that report where a missing member leads, a few lines or calls away from the read.
_CONSEQUENCES = ("apply-failed", "crash", "logged-error", "lost-contribution", "unclean-exit")
_LOAD_FAULTS = ("apply-failed", "import-failed", "lost-contribution")

Told = list[tuple[str, Problem]]


def _compare(baseline: Case | None, target: Case) -> Iterator[Problem]:
    wires = target.seen.stage(NAME, Tripwires)
    if not baseline or not wires or target.boot.damage:
        return
    reads = [read for read in wires.reads if target.plugin.own_file(read.path)]
    told = _other_errors(baseline, target) if reads else []
    for read in reads:
        yield from _judged(read, wires.watched[read.wire], told, target)
    if has_run(target):
        tripped = {wires.watched[read.wire].key for read in reads}
        unread = [one for one in wires.watched if one.key not in tripped and not one.private]
        yield from _unreached(unread, target)


def _judged(read: Read, removed: Removed, told: Told, case: Case) -> Iterator[Problem]:
    file = case.plugin.own_file(read.path) or read.path
    path = _path_of(case.plugin, file)
    source = path and read_source(path)
    node = source.read_at(removed.key, read.line, read.offset) if source else None
    found = outcome(node, removed.successors) if node else None
    # Work that it skips is most likely what another rule has found missing.
    if found is Outcome.FALLS_BACK or (found is Outcome.SKIPS and told):
        return
    if _is_told(read, removed, file, node, told):
        return
    yield Problem(
        subject=(removed.key, file, read.line, found),
        severity="error" if found is Outcome.LOSES else "note",
        cause=Cause(
            "loses" if found is Outcome.LOSES else "skips" if found is Outcome.SKIPS else "reads",
            missing=_sort(removed),
            host=version(case),
            member=removed.name,
        ),
        remedy=Remedy("replace-member", name=removed.name.partition(".")[0], candidates=removed.successors),
        place=(file, read.line),
        is_certain=found is Outcome.LOSES,
    )


def _unreached(watched: list[Removed], case: Case) -> Iterator[Problem]:
    noted = set[str]()
    for file, path in host_side_files(case.plugin).items():
        code = path.read_bytes()
        for removed in watched:
            source = removed.key not in noted and may_mention(code, removed) and read_source(path)
            if source and (read := next(unguarded_reads(source, removed), None)):
                noted.add(removed.key)
                yield Problem(
                    subject=removed.name,
                    severity="note",
                    cause=Cause("unreached", missing=_sort(removed), host=version(case), member=removed.name),
                    remedy=Remedy(
                        "add-scenario", name=removed.name.partition(".")[0], candidates=removed.successors
                    ),
                    place=(file, read.end_point.row + 1),
                )


def _other_errors(baseline: Case, target: Case) -> Told:
    # The registry imports this module.
    from dshrig.checks import registry as rules

    return [
        (rule.id, problem)
        for rule in rules.RULES
        if rule is not RULE
        for problem in (
            *(rule.inspect(target) if rule.inspect else ()),
            *(rule.compare(baseline, target) if rule.compare else ()),
        )
        if problem.severity == "error"
    ]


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


def _path_of(plugin: Plugin, file: str) -> Path | None:
    copy = plugin.packages.get(plugin.folder.rstrip("/"))
    return copy.source / file if copy else plugin.files.get(file)


def _sort(removed: Removed) -> Subject:
    return "member" if removed.module else "service-member"


RULE = Rule(
    "removed-member",
    "It reads no member that the target has lost, unless it falls back",
    compare=_compare,
    needs_baseline=True,
    stage=NAME,
)
