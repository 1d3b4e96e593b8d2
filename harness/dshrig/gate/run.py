"""`gate` and `check`, from the request to the report."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from dshrig.base.errors import InputError, Unavailable
from dshrig.base.progress import Progress, silent
from dshrig.checks.planning import Omitted, Run
from dshrig.config.apply import configured
from dshrig.diff.hosts import surface_diff
from dshrig.diff.model import Change
from dshrig.gate.acceptance import idle_acceptances
from dshrig.gate.bench import Bench
from dshrig.gate.booter import Booter
from dshrig.gate.judgement import judge_all
from dshrig.gate.privacy import private_folders, private_setup
from dshrig.gate.request import Request
from dshrig.gate.staging import Staged, stage_hosts
from dshrig.gate.summary import checks, host_summary
from dshrig.hosts.engines import UnfitNode
from dshrig.hosts.host import Host
from dshrig.hosts.notes import target_notes
from dshrig.hosts.obtain import obtain
from dshrig.hosts.store import damage_to
from dshrig.plugins.install import install
from dshrig.plugins.plugin import Plugin, Unprepared
from dshrig.plugins.sources import locate_all
from dshrig.plugins.user_profile import find_profile, read_profile
from dshrig.reports.explain import explained, is_new_error
from dshrig.reports.host_changes import kept_changes
from dshrig.reports.model import PluginResult, Report
from dshrig.reports.patch_values import without_patch_values
from dshrig.reports.sources import with_sources
from dshrig.storage.scratch import scratch
from dshrig.trial.confinement import isolation
from dshrig.trial.control import Control, Unreadable, control_of


@dataclass(frozen=True)
class _Side:
    requested: str
    host: Host | None = None
    control: Control | None = None
    problem: str | None = None
    is_unreadable: bool = False

    @property
    def version(self) -> str:
        return self.host.version if self.host else self.requested


def run_gate(request: Request, progress: Progress = silent) -> Report:
    started = time.monotonic()
    if not request.plugins and request.profile is None:
        raise InputError("There is nothing to judge. Name a plugin, or a profile with --profile.")
    sources = locate_all(request.plugins)
    folder = find_profile(request.profile) if request.profile is not None else None
    specs = [spec for spec in (request.baseline, request.target) if spec is not None]
    boot = Booter(progress)
    with scratch("plugins") as workspace, ThreadPoolExecutor(len(specs)) as pool:
        readying = pool.map(lambda spec: _ready(spec, request.sandbox, progress), specs)
        subjects = install(sources, workspace, request.allow_scripts, progress, request.sandbox)
        subjects, notes = _with_profile(folder, subjects) if folder else (subjects, [])
        subjects, config_notes = configured(subjects, request.config)
        sides = list(readying)
        plugins = tuple(subject for subject in subjects if isinstance(subject, Plugin))
        hidden = (*request.hidden, *private_folders(folder, sources, plugins))
        hosts = [side.host for side in sides if side.host and side.control]
        staged: list[Staged] = []
        omitted: list[Omitted] = []
        if plugins and len(hosts) == len(sides):
            baseline = hosts[0] if hosts[1:] else None
            run = Run(
                browser=request.browser,
                sandbox=request.sandbox,
                config=request.config,
                plugins=plugins,
                baseline=baseline,
                target=hosts[-1],
                progress=progress,
            )
            staged, omitted = stage_hosts(run)
        benches = []
        for one in staged:
            setup = private_setup(one.host, one.control, hidden, request.timeout, request.sandbox)
            benches.append(Bench(one.host, one.control, plugins, replace(setup, stages=one.stages), boot))
        try:
            results = judge_all(benches, omitted, request.config) if benches else {}
        except Unavailable as error:
            benches, results, sides[-1] = [], {}, replace(sides[-1], problem=str(error))
        results = {plugin: with_sources(result, plugin) for plugin, result in results.items()}
    if any(result.verdict != "pass" for result in results.values()):
        sides = [_unless_damaged(side) for side in sides]
        if any(side.problem for side in sides):
            benches, results = [], {}
    notes = [*notes, *target_notes(request.target, sides[-1].host, sides[0].host)]
    changes: list[Change] = []
    if len(benches) > 1:
        results, changes = _with_explanations(results, benches[0].host, benches[1].host, progress)
    report = Report(
        command="gate" if request.baseline is not None else "check",
        baseline=sides[0].version if request.baseline is not None else None,
        target=sides[-1].version,
        plugins=[results.get(subject) or _unknown(subject, sides) for subject in subjects],
        hosts=[
            host_summary(
                "target" if side is sides[-1] else "baseline",
                side.requested,
                side.host,
                side.control,
                side.problem,
            )
            for side in sides
        ],
        checks=checks(benches, omitted),
        isolation=isolation(request.sandbox),
        notes=[*notes, *config_notes, *idle_acceptances(results.values(), request.config)],
        host_changes=changes,
        trials=len(boot.setups),
        seconds=round(time.monotonic() - started, 1),
    )
    return without_patch_values(report, plugins)


def _ready(spec: str, sandbox: bool, progress: Progress) -> _Side:
    side = _Side(spec)
    try:
        host = obtain(spec, progress)
        side = replace(side, host=host)
        return replace(side, control=control_of(host, progress, sandbox))
    except UnfitNode as error:
        return replace(side, host=error.host, problem=str(error))
    except Unavailable as error:
        return replace(side, problem=str(error), is_unreadable=isinstance(error, Unreadable))


def _unless_damaged(side: _Side) -> _Side:
    if side.host and (file := damage_to(side.host)):
        problem = f"Its cached file {file} changed during the run. Run the command again to fetch it afresh."
        return replace(side, problem=problem)
    return side


def _with_profile(
    folder: Path, given: list[Plugin | Unprepared]
) -> tuple[list[Plugin | Unprepared], list[str]]:
    profile = read_profile(folder, [subject for subject in given if isinstance(subject, Plugin)])
    subjects = [*profile.plugins, *(subject for subject in given if isinstance(subject, Unprepared))]
    if not subjects:
        raise InputError(
            f"The profile {folder} has no plugins and no patch of its own, so there is nothing to judge."
        )
    return subjects, profile.notes


def _with_explanations(
    results: dict[Plugin | Unprepared, PluginResult], baseline: Host, target: Host, progress: Progress
) -> tuple[dict[Plugin | Unprepared, PluginResult], list[Change]]:
    if not any(is_new_error(finding) for result in results.values() for finding in result.findings):
        return results, []
    try:
        diff = surface_diff(baseline, target, progress)
    except Unavailable as error:
        # The verdicts stand without it.
        progress(f"The findings come without what the host removed: {error}")
        return results, []
    changes = kept_changes(diff.changes, ((result.name, result.findings) for result in results.values()))
    return {plugin: explained(result, diff) for plugin, result in results.items()}, changes


def _unknown(subject: Plugin | Unprepared, sides: list[_Side]) -> PluginResult:
    problems = [
        side.problem if side.is_unreadable else f"The host {side.version} could not be run. {side.problem}"
        for side in sides
        if side.problem
    ]
    reason = subject.reason if isinstance(subject, Unprepared) else " ".join(dict.fromkeys(problems))
    return PluginResult(name=subject.name, version=subject.version, verdict="unknown", reason=reason)
