"""`gate` and `check`, from the request to the report."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from dshrig.base.errors import InputError, Unavailable
from dshrig.base.progress import Progress, silent
from dshrig.config.apply import configured
from dshrig.gate.acceptance import idle_acceptances
from dshrig.gate.asking import Answer, Asking, DamagedHost
from dshrig.gate.privacy import private_folders
from dshrig.gate.request import Request
from dshrig.gate.summary import checks, host_summary
from dshrig.hosts.engines import UnfitNode
from dshrig.hosts.host import Host
from dshrig.hosts.notes import target_notes
from dshrig.hosts.obtain import obtain
from dshrig.plugins.install import install, refuse_namesakes
from dshrig.plugins.plugin import Plugin, Unprepared
from dshrig.plugins.presets import read_preset
from dshrig.plugins.sources import locate_all
from dshrig.plugins.user_profile import find_profile, read_profile
from dshrig.reports.model import PluginResult, Report
from dshrig.reports.patch_values import without_patch_values
from dshrig.storage.scratch import scratch
from dshrig.trial.app import WEB, App, app_of
from dshrig.trial.confinement import isolation
from dshrig.trial.control import Control, Unreadable, control_of


@dataclass(frozen=True)
class _Readied:
    requested: str
    host: Host | None = None
    control: Control | None = None
    problem: str | None = None
    is_unreadable: bool = False

    @property
    def version(self) -> str:
        return self.host.version if self.host else self.requested


def run_gate(request: Request, progress: Progress = silent) -> Report:
    return examine(request, progress)[0]


def examine(request: Request, progress: Progress) -> tuple[Report, Answer | None]:
    """The report, and what it was made from."""
    started = time.monotonic()
    if not request.plugins and request.profile is None:
        raise InputError("There is nothing to judge. Name a plugin, or a profile with --profile.")
    sources = locate_all(request.plugins)
    folder = find_profile(request.profile) if request.profile is not None else None
    specs = [spec for spec in (request.baseline, request.target) if spec is not None]
    with scratch("plugins") as workspace, ThreadPoolExecutor(len(specs)) as pool:
        readying = pool.map(lambda spec: _ready(spec, request.sandbox, progress), specs)
        packages = [source for source in sources if source.kind != "preset"]
        subjects = install(
            packages, workspace, request.allow_scripts, progress, request.sandbox, request.build
        )
        subjects += [read_preset(Path(source.location)) for source in sources if source.kind == "preset"]
        refuse_namesakes([subject.name for subject in subjects if isinstance(subject, Plugin)])
        subjects, notes, app = (
            _with_profile(folder, subjects, request.without) if folder else (subjects, [], None)
        )
        subjects, config_notes = configured(subjects, request.config)
        sides = [_able_to_run(app, side) for side in readying]
        plugins = tuple(subject for subject in subjects if isinstance(subject, Plugin))
        hidden = (*request.hidden, *private_folders(folder, sources, plugins))
        hosts = [side.host for side in sides if side.host and not side.problem]
        asking, answer = Asking(request, plugins, hosts, hidden, progress, app), None
        if plugins and len(hosts) == len(sides):
            try:
                answer = asking.ask(hosts, asking.plugins)
            except Unavailable as error:
                host = error.host if isinstance(error, DamagedHost) else sides[-1].host
                sides = [replace(side, problem=str(error)) if side.host is host else side for side in sides]
    results: dict[Plugin | Unprepared, PluginResult] = (
        dict(zip(plugins, answer.results.values(), strict=True)) if answer else {}
    )
    notes = [*notes, *target_notes(request.target, sides[-1].host, sides[0].host)]
    notes += [
        f"{'The profile' if app else plugin.name} ran in the {own.name} app."
        for plugin, own in asking.apps.items()
        if own != WEB
    ][: 1 if app else None]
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
        checks=answer.checks if answer else checks(None),
        isolation=isolation(request.sandbox),
        notes=[*notes, *config_notes, *idle_acceptances(results.values(), request.config)],
        host_changes=answer.changes if answer else [],
        trials=asking.booted,
        reused=asking.reused,
        seconds=round(time.monotonic() - started, 1),
    )
    return without_patch_values(report, plugins), answer


def _ready(spec: str, sandbox: bool, progress: Progress) -> _Readied:
    side = _Readied(spec)
    try:
        host = obtain(spec, progress)
        side = replace(side, host=host)
        return replace(side, control=control_of(host, progress, sandbox))
    except UnfitNode as error:
        return replace(side, host=error.host, problem=str(error))
    except Unavailable as error:
        return replace(side, problem=str(error), is_unreadable=isinstance(error, Unreadable))


def _able_to_run(app: App | None, side: _Readied) -> _Readied:
    if not (app and side.host) or side.problem or app.on(side.host) == app:
        return side
    return replace(side, problem=f"It has no {app.name} app, which the profile boots.")


def _with_profile(
    folder: Path, given: list[Plugin | Unprepared], without: tuple[str, ...]
) -> tuple[list[Plugin | Unprepared], list[str], App]:
    profile = read_profile(folder, [subject for subject in given if isinstance(subject, Plugin)])
    kept = [subject for subject in profile.plugins if subject.name not in without]
    subjects = [*kept, *(subject for subject in given if isinstance(subject, Unprepared))]
    if not subjects:
        raise InputError(
            f"The profile {folder} has no plugins and no patch of its own, so there is nothing to judge."
        )
    return subjects, profile.notes, app_of(profile.app)


def _unknown(subject: Plugin | Unprepared, sides: list[_Readied]) -> PluginResult:
    problems = [
        side.problem if side.is_unreadable else f"The host {side.version} could not be run. {side.problem}"
        for side in sides
        if side.problem
    ]
    reason = subject.reason if isinstance(subject, Unprepared) else " ".join(dict.fromkeys(problems))
    return PluginResult(name=subject.name, version=subject.version, verdict="unknown", reason=reason)
