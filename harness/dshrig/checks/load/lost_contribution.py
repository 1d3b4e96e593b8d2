from collections.abc import Iterator

from dshrig.checks.case import Case
from dshrig.checks.causes import Cause, Remedy
from dshrig.checks.load.pending_inject import identity
from dshrig.checks.rule import Problem, Rule, version
from dshrig.trial.observation import Contribution


def _compare(baseline: Case | None, target: Case) -> Iterator[Problem]:
    if not baseline or not target.seen.settled or target.boot.damage or target.left_out:
        return
    kept = {(added.kind, added.name): added for added in target.contributions}
    for before in baseline.contributions:
        after = kept.get((before.kind, before.name))
        if after is None and not _is_explained(before, baseline, target):
            yield Problem(
                subject=(before.kind, before.name),
                cause=Cause("lost", what=before.kind, name=before.name),
                remedy=Remedy("trace", host=version(baseline)),
                place=baseline.place(before),
            )
        # A row of the host's own code has the parameters that the host gives it.
        elif after and after.frames and (lost := sorted(_parameters(before) - _parameters(after))):
            yield Problem(
                subject=(before.kind, before.name, *lost),
                cause=Cause("lost-parameters", name=before.name, names=tuple(lost)),
                remedy=Remedy("check-parameters", host=version(target)),
                place=target.place(after),
            )


def _is_explained(lost: Contribution, baseline: Case, target: Case) -> bool:
    """Whether another rule reports the cause, so that one fault is not told once for every loss."""
    stopped = ("failed", "pending", "loading")
    if any(row.state in stopped and row.id in lost.rows for row in target.rows):
        return True
    if any(
        tried.kind == "tool" and tried.name == lost.name and not tried.held_by for tried in target.rejections
    ):
        return True
    unstarted = {identity(fiber) for fiber in target.fibers if fiber.state in ("failed", "pending")}
    fibers = {fiber.uid: fiber for fiber in baseline.fibers}
    fiber = fibers.get(lost.fiber or 0)
    while fiber and identity(fiber) not in unstarted:
        fiber = fibers.get(fiber.parent or 0)
    return fiber is not None


def _parameters(tool: Contribution) -> set[str]:
    parameters = (tool.schema or {}).get("parameters")
    properties = parameters.get("properties") if isinstance(parameters, dict) else None
    return set(properties) if isinstance(properties, dict) else set()


RULE = Rule(
    "lost-contribution",
    "Every tool, route, command, service and prompt section of the baseline is still there",
    compare=_compare,
    needs_baseline=True,
)
