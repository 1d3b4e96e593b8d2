"""`gate` and `check`, from the request to the report."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from threading import BoundedSemaphore

import psutil

from dshrig import rules
from dshrig.config.accept import idle_acceptances
from dshrig.config.apply import configured
from dshrig.config.model import Config
from dshrig.config.verdicts import verdicts
from dshrig.diff.explain import explained, is_new_error
from dshrig.diff.hosts import surface_diff
from dshrig.diff.model import Change
from dshrig.errors import InputError, Unavailable
from dshrig.gate.bench import Bench
from dshrig.gate.changes import with_changes
from dshrig.gate.conversation import with_conversations
from dshrig.gate.parallel import parallel_map
from dshrig.gate.request import Request
from dshrig.gate.staging import Staged, stage_hosts
from dshrig.gate.summary import checks, host_summary
from dshrig.gate.survey import survey
from dshrig.hosts.host import Host
from dshrig.hosts.obtain import obtain
from dshrig.plugins.install import install
from dshrig.plugins.plugin import Plugin, Unprepared
from dshrig.plugins.sources import Source, locate
from dshrig.plugins.user_profile import dsh_home, find_profile, read_profile
from dshrig.process.jail import isolation
from dshrig.progress import Progress, silent
from dshrig.reports.host_changes import kept_changes
from dshrig.reports.model import PluginResult, Report
from dshrig.reports.sources import with_sources
from dshrig.scratch import scratch
from dshrig.stages.planning import Omitted, Run
from dshrig.trial.boot import run_trial
from dshrig.trial.control import Control, control_of
from dshrig.trial.observation import Observation
from dshrig.trial.setup import Setup

_BOOT_MEMORY_BYTES = 600 * 2**20


@dataclass(frozen=True)
class _Side:
    requested: str
    host: Host | None = None
    control: Control | None = None
    problem: str | None = None

    @property
    def version(self) -> str:
        return self.host.version if self.host else self.requested


class _Booter:
    """Counts the boots, and runs no more at once than the machine has room for."""

    def __init__(self, progress: Progress) -> None:
        room = min(psutil.cpu_count() or 1, psutil.virtual_memory().available // _BOOT_MEMORY_BYTES)
        self._slots = BoundedSemaphore(max(1, room))
        self._progress = progress
        self.setups: list[Setup] = []

    def __call__(self, setup: Setup) -> Observation:
        with self._slots:
            self.setups.append(setup)
            what = setup.plugins[0].name if len(setup.plugins) == 1 else f"{len(setup.plugins)} plugins"
            self._progress(f"Booting DSH {setup.host.version} with {what}")
            return run_trial(setup)


def run_gate(request: Request, progress: Progress = silent) -> Report:
    started = time.monotonic()
    if not request.plugins and request.profile is None:
        raise InputError("There is nothing to judge. Name a plugin, or a profile with --profile.")
    sources = list({source.location: source for source in map(locate, request.plugins)}.values())
    folder = find_profile(request.profile) if request.profile is not None else None
    specs = [spec for spec in (request.baseline, request.target) if spec is not None]
    boot = _Booter(progress)
    with scratch("plugins") as workspace, ThreadPoolExecutor(len(specs)) as pool:
        readying = pool.map(lambda spec: _ready(spec, progress), specs)
        subjects = install(sources, workspace, request.allow_scripts, progress)
        subjects, notes = _with_profile(folder, subjects) if folder else (subjects, [])
        subjects, config_notes = configured(subjects, request.config)
        sides = list(readying)
        plugins = tuple(subject for subject in subjects if isinstance(subject, Plugin))
        hidden = (*request.hidden, *_private_folders(folder, sources, plugins))
        hosts = [side.host for side in sides if side.host and side.control]
        staged: list[Staged] = []
        omitted: list[Omitted] = []
        if plugins and len(hosts) == len(sides):
            baseline = hosts[0] if hosts[1:] else None
            run = Run(
                request=request, plugins=plugins, baseline=baseline, target=hosts[-1], progress=progress
            )
            staged, omitted = stage_hosts(run)
        benches = [
            Bench(one.host, one.control, plugins, _setup(one, hidden, request), boot) for one in staged
        ]
        results = _judge_all(benches, omitted, request.config) if benches else {}
        results = {plugin: with_sources(result, plugin) for plugin, result in results.items()}
    changes: list[Change] = []
    if len(benches) > 1:
        results, changes = _with_explanations(results, benches[0].host, benches[1].host, progress)
    return Report(
        command="gate" if request.baseline is not None else "check",
        baseline=sides[0].version if request.baseline is not None else None,
        target=sides[-1].version,
        plugins=[results.get(subject) or _unknown(subject) for subject in subjects],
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
        isolation=["throwaway home and environment", *isolation()],
        notes=[*notes, *config_notes, *idle_acceptances(results.values(), request.config)],
        host_changes=changes,
        trials=len(boot.setups),
        seconds=round(time.monotonic() - started, 1),
    )


def _ready(spec: str, progress: Progress) -> _Side:
    side = _Side(spec)
    try:
        host = obtain(spec, progress)
        side = replace(side, host=host)
        return replace(side, control=control_of(host, progress))
    except Unavailable as error:
        return replace(side, problem=str(error))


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


def _private_folders(
    profile: Path | None, sources: list[Source], plugins: tuple[Plugin, ...]
) -> tuple[Path, ...]:
    """Where credentials may lie: each DSH home in play, and the folders that plugins are developed in."""
    folders = [dsh_home().absolute(), *(Path(src.location) for src in sources if src.kind == "directory")]
    if profile:
        folders.append(profile.parent.parent if profile.parent.name == "profiles" else profile)
        folders += [(profile / plugin.folder).resolve() for plugin in plugins]
    return tuple(folder for folder in folders if folder.parent != folder)


def _setup(staged: Staged, hidden: tuple[Path, ...], request: Request) -> Setup:
    host, disabled = staged.host, tuple(row.id for row in staged.control.disabled)
    # A plugin may be developed inside the checkout that it runs on.
    hidden = tuple(folder for folder in hidden if not folder.is_relative_to(host.root))
    return Setup(
        host=host, disabled_rows=disabled, hidden=hidden, stages=staged.stages, stall_seconds=request.timeout
    )


def _judge_all(
    benches: list[Bench], omitted: Sequence[Omitted] = (), config: Config | None = None
) -> dict[Plugin | Unprepared, PluginResult]:
    *baselines, after = parallel_map(survey, benches)
    for stage in omitted:
        doubt = f"The {stage.name} check could not run: {stage.reason}"
        after |= {
            plugin: replace(after[plugin], doubt=after[plugin].doubt or doubt) for plugin in stage.unjudged
        }
    if not baselines:
        (after,) = with_conversations(benches, [after])
        after = {
            plugin: replace(seen, problems=seen.problems | rules.compare(None, seen.case))
            for plugin, seen in after.items()
        }
        return verdicts(benches, {}, after, config)
    (before,) = baselines
    after = with_changes((benches[0], benches[1]), before, after)
    before, after = with_conversations(benches, [before, after])
    return verdicts(benches, before, after, config)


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


def _unknown(subject: Plugin | Unprepared) -> PluginResult:
    reason = subject.reason if isinstance(subject, Unprepared) else "A host could not be run."
    return PluginResult(name=subject.name, version=subject.version, verdict="unknown", reason=reason)
