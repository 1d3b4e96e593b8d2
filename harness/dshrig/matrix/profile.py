"""The matrix of a user's profile. Each host is gated as `gate --profile` would, and only on this machine."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from msgspec import structs

from dshrig.base.progress import Progress
from dshrig.gate.request import Request
from dshrig.gate.run import examine
from dshrig.matrix.columns import columns_of
from dshrig.matrix.coverage import REUSED, joint_changes, joint_checks, joint_isolation
from dshrig.matrix.job import Outcome
from dshrig.matrix.rows import cell_of, unknown_cell, walk
from dshrig.matrix.subjects import Subject, claims
from dshrig.plugins.requirements import requirements
from dshrig.plugins.sources import locate_all
from dshrig.plugins.user_profile import find_profile
from dshrig.reports.matrix import HostChanges, Matrix, ProfileSupport
from dshrig.reports.model import Report


def run_profile_matrix(profile: str, request: Request, specs: Sequence[str], progress: Progress) -> Matrix:
    started = time.monotonic()
    # What is not there is refused before any host is fetched.
    find_profile(profile)
    locate_all(request.plugins)
    columns, host_notes = columns_of(specs, progress, request.sandbox)
    named = {column.name: column for column in columns}
    running = [column.name for column in columns if not column.summary.problem]
    subjects: dict[str, Subject] = {}
    reports: list[Report] = []

    @cache
    def gate(baseline: str | None, host: str) -> Report:
        progress(f"Trying the profile on {host}")
        ends = replace(request, baseline=baseline and named[baseline].spec, target=named[host].spec)
        # Only the report is free of the user's settings, so no text is taken from the answer.
        report, answer = examine(ends, progress)
        for result in report.plugins:
            subjects.setdefault(result.name, Subject(name=result.name, version=result.version))
        for plugin in answer.results if answer else ():
            field, ranges = requirements(plugin.manifest) if plugin.manifest else (None, [])
            subjects[plugin.name] = replace(subjects[plugin.name], declared_in=field, ranges=tuple(ranges))
        reports.append(report)
        return report

    def judge(baseline: str | None, host: str, group: list[str]) -> Outcome:
        report = gate(baseline, host)
        changes = (
            [HostChanges(baseline=baseline, target=host, changes=report.host_changes)] if baseline else []
        )
        cells = [cell_of(result, host, baseline) for result in report.plugins if result.name in group]
        return Outcome(cells=cells, checks=report.checks, changes=changes)

    # The first gate tells what the profile holds, even where no host runs.
    gate(None, (running or list(named))[0])
    outcome = walk(judge, list(subjects), running, running) if running else Outcome()
    found = {(cell.plugin, cell.host): cell for cell in outcome.cells}
    cells = [
        found.get((plugin, host))
        or unknown_cell(plugin, host, column.summary.problem or "It was not judged.")
        for plugin in subjects
        for host, column in named.items()
    ]
    passes = {(cell.plugin, cell.host) for cell in cells if cell.verdict == "pass"}
    declared = claims(list(subjects.values()), {one.version: one.name for one in columns if one.version})
    # What only some gates note, such as an acceptance that matched nothing, is not true of the matrix.
    notes = [note for note in reports[0].notes if all(note in report.notes for report in reports)]
    return Matrix(
        profile=ProfileSupport(
            name=profile, works_on=[host for host in named if all((one, host) in passes for one in subjects)]
        ),
        hosts=[column.summary for column in columns],
        plugins=[
            structs.replace(one, works_on=[host for host in named if (one.name, host) in passes])
            for one in declared
        ],
        cells=cells,
        host_changes=joint_changes(outcome.changes, list(named)),
        checks=joint_checks(outcome.checks),
        isolation=joint_isolation([report.isolation for report in reports]),
        notes=[*dict.fromkeys([*notes, *host_notes]), *[REUSED] * any(report.reused for report in reports)],
        seconds=round(time.monotonic() - started, 1),
    )
