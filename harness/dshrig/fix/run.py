"""From a request to a proven draft. The user's folder is only read."""

import shutil
import stat
from dataclasses import replace
from pathlib import Path

from dshrig.base.errors import InputError, Unavailable
from dshrig.base.progress import Progress
from dshrig.base.quoting import typed
from dshrig.checks.case import Case
from dshrig.checks.registry import surfaces
from dshrig.diff.hosts import surface_diff
from dshrig.fix.draft import Draft
from dshrig.fix.job import Upgrade
from dshrig.fix.proof import Proof
from dshrig.fix.search import RECIPES, Outcome, search
from dshrig.gate.request import Request
from dshrig.gate.run import examine
from dshrig.hosts.obtain import obtain
from dshrig.plugins.build import copy_checkout
from dshrig.plugins.sources import locate
from dshrig.plugins.workspace import workspace_of
from dshrig.reports.fix import Repair
from dshrig.storage.scratch import scratch

# A mend may rightly listen to another event, or fill another slot.
_KEPT = ("tool", "command", "route", "model provider", "preset", "skill")


def folder_of(plugin: str, *, to_write: bool) -> Path:
    source = locate(plugin)
    is_users = source.kind == "directory" and not plugin.startswith("sample:")
    if not (is_users if to_write else source.is_folder):
        raise InputError(f"{source.label} is no plugin's source. Name the folder that you develop it in.")
    return Path(source.location)


def run_fix(
    request: Request, folder: Path, keeps_baseline: bool, progress: Progress
) -> tuple[Outcome, Upgrade]:
    assert request.baseline is not None
    root = workspace_of(folder, None, {}).root
    with scratch("fix") as workspace:
        copy = workspace / root.name / folder.relative_to(root)
        copy_checkout(root, workspace / root.name)
        for settings in {root / ".npmrc", folder / ".npmrc"}:
            if settings.is_file():
                shutil.copyfile(settings, workspace / root.name / settings.relative_to(root))
        written: set[str] = set()

        def gate(draft: Draft) -> Proof:
            written.update(draft.changed)
            for file in written:
                # The copy keeps a file's mode, which may be read-only.
                (copy / file).chmod((copy / file).stat().st_mode | stat.S_IWUSR)
                (copy / file).write_bytes(draft.read(file))
            return _proof(draft, replace(request, plugins=(str(copy),), hidden=(root,)), progress)

        # On the folder itself, so that the trials of the user's own gate count.
        start = _proof(Draft(folder), replace(request, plugins=(str(folder),)), progress)
        if start.result.verdict == "unknown" and not start.faults:
            raise Unavailable(f"{start.result.name} could not be judged. {start.result.reason}")
        baseline, target = (obtain(spec, progress) for spec in (request.baseline, request.target))
        diff = surface_diff(baseline, target, progress)
        upgrade = Upgrade(
            baseline=baseline,
            target=target,
            diff=diff,
            keeps_baseline=keeps_baseline,
            sandbox=request.sandbox,
        )
        return search(start, upgrade, gate), upgrade


def repair_of(outcome: Outcome, upgrade: Upgrade, request: Request) -> Repair:
    proof, draft = outcome.proof, outcome.proof.draft
    used = dict.fromkeys(RECIPES[mend.recipe] for mend in outcome.mends)
    lacked = (upgrade.lacked_by(one.cause) if one.cause else None for one in outcome.left)
    return Repair(
        result=proof.result,
        diff=upgrade.diff,
        mended=[(mend.recipe, mend.finding) for mend in outcome.mends],
        rejected=[(mend.recipe, mend.finding) for mend in outcome.rejected],
        left=outcome.left,
        forms=[upgrade.heirs.forms(gone) if gone else ("", "") for gone in lacked],
        cautions=[one.CAUTION for one in used if hasattr(one, "CAUTION")],
        files=list(draft.changed),
        built=list(filter(draft.is_built, draft.changed)),
        has_new_range=outcome.has_new_range,
        command=typed(request.command()),
    )


def _proof(draft: Draft, request: Request, progress: Progress) -> Proof:
    report, answer = examine(request, progress)
    sides = next(iter(answer.conclusion.standings.values())) if answer else []
    before, after = [_given_by(side.case) for side in sides] or [frozenset(), frozenset()]
    return Proof(draft, report.plugins[0], (before, after))


def _given_by(case: Case) -> frozenset[tuple[str, ...]]:
    used = (("used", one.kind, one.name) for one in surfaces(case) if not one.unused and one.kind in _KEPT)
    return frozenset({*((added.kind, added.name) for added in case.contributions), *used})
