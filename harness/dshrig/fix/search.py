"""Gate, mend, gate, until nothing more can be proven."""

import importlib
import pkgutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from types import ModuleType

from dshrig.fix import recipes
from dshrig.fix.draft import Draft
from dshrig.fix.job import Job, NotUnderstood, Upgrade
from dshrig.fix.manifest import Setting
from dshrig.fix.proof import Mend, Proof, objections, played_down
from dshrig.fix.ranges import declaring_target
from dshrig.fix.script import Edit
from dshrig.reports.model import Finding

MAX_ROUNDS = 12
RECIPES: dict[str, ModuleType] = {
    module.name.replace("_", "-"): importlib.import_module(f"{recipes.__name__}.{module.name}")
    for module in pkgutil.iter_modules(recipes.__path__)
}


@dataclass(frozen=True)
class Outcome:
    # Its draft is the one to offer.
    proof: Proof
    mends: list[Mend]
    # Those that were tried, and that the gate did not bear out.
    rejected: list[Mend]
    has_new_range: bool
    left: list[Finding]


def search(start: Proof, upgrade: Upgrade, gate: Callable[[Draft], Proof]) -> Outcome:
    """Each draft is gated with its range widened, which spares a last round. Only a whole one keeps that."""
    best, plain, mends, rejected = start, start.draft, list[Mend](), list[Mend]()
    most = None
    for _ in range(MAX_ROUNDS):
        # A range lies on one line, or is added at the end, so the findings' lines hold for both drafts.
        batch = proposals(plain, best.faults, upgrade, rejected)[:most]
        if not batch:
            break
        edited = plain.edited(change for mend in batch for change in mend.changes)
        proof = gate(declaring_target(edited, upgrade))
        blamed = objections(best, proof, batch, upgrade.keeps_baseline)
        if blamed == []:
            best, plain, mends, most = proof, edited, mends + batch, None
        elif blamed or len(batch) == 1:
            rejected, most = rejected + (blamed or batch), None
        else:
            most = len(batch) // 2
    if not mends and not best.faults and (widened := declaring_target(plain, upgrade)).changed:
        best = gate(widened) if best.result.works_if_admitted is not False and not best.result.doubt else best
    left = best.faults + (played_down(start, best, mends) if mends else [])
    is_whole = not left and best.result.verdict in ("pass", "fixed")
    offered = best.draft if is_whole else plain
    return Outcome(replace(best, draft=offered), mends, rejected, offered.changed != plain.changed, left)


def proposals(draft: Draft, faults: list[Finding], upgrade: Upgrade, rejected: list[Mend]) -> list[Mend]:
    """For one round."""
    return _compatible(_mends(draft, [one for one in faults if not one.flaky], upgrade, rejected))


def _mends(draft: Draft, faults: list[Finding], upgrade: Upgrade, rejected: list[Mend]) -> Iterator[Mend]:
    failed = {mend.key for mend in rejected}
    for finding in faults:
        job = Job(upgrade=upgrade, draft=draft, finding=finding)
        mends = (Mend(name, finding, _changes(recipe, job)) for name, recipe in RECIPES.items())
        if mend := next((one for one in mends if one.key not in failed and _lasts(one, draft)), None):
            yield mend


def _changes(recipe: ModuleType, job: Job) -> tuple[Edit | Setting, ...]:
    try:
        return tuple(recipe.mend(job))
    except NotUnderstood:
        return ()


def _lasts(mend: Mend, draft: Draft) -> bool:
    """An edit of built code alone would be gone after the next build."""
    files = {change.file for change in mend.changes if isinstance(change, Edit)}
    scripts = files & draft.scripts.keys()
    return bool(mend.changes) and not (scripts and all(map(draft.is_built, scripts)))


def _compatible(mends: Iterator[Mend]) -> list[Mend]:
    """One whose edits cross another's waits for the next round."""
    batch, taken = [], set[Edit]()
    for mend in mends:
        new = {change for change in mend.changes if isinstance(change, Edit)} - taken
        if not any(a.file == b.file and a.start < b.end and b.start < a.end for a in new for b in taken):
            batch.append(mend)
            taken |= new
    return batch
