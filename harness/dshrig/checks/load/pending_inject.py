from collections.abc import Collection, Iterator

from dshrig.checks.case import Case
from dshrig.checks.causes import Cause, Remedy
from dshrig.checks.inquiry import Doubt
from dshrig.checks.rule import Problem, Rule, version
from dshrig.javascript.packages import HOST_SCOPE, is_host_module
from dshrig.plugins.reading import borrowed
from dshrig.trial.observation import Fiber


def _inspect(case: Case) -> Iterator[Problem]:
    # With the host itself damaged, its services are missing for a reason that another rule gives.
    if not case.seen.settled or case.boot.damage:
        return
    for row in case.rows:
        if row.state == "pending":
            yield Problem(
                subject=(row.module, row.waiting_for),
                cause=Cause("waits", services=row.waiting_for or row.inject),
                remedy=Remedy("provide"),
                place=case.place(row),
                lacking=row.waiting_for,
            )


def _compare(baseline: Case | None, target: Case) -> Iterator[Problem]:
    """Waiting in `ctx.inject` is how a plugin makes a service optional, so only a change proves a fault."""
    if not target.seen.settled or target.boot.damage:
        return
    for fiber in target.fibers:
        if fiber.state != "pending" or not fiber.waiting_for:
            continue
        if baseline is None:
            yield Problem(
                subject=identity(fiber),
                severity="note",
                cause=Cause("part-waits", services=fiber.waiting_for),
                remedy=Remedy("none"),
                place=target.place(fiber),
            )
        elif (
            (ran := _twin(baseline, fiber))
            and ran.state == "active"
            and not _is_replaced(ran, baseline, target)
        ):
            yield Problem(
                subject=identity(fiber),
                cause=Cause("no-service", missing="service", services=fiber.waiting_for),
                remedy=Remedy("replace-service", host=version(target)),
                place=target.place(fiber),
                lacking=fiber.waiting_for,
            )


def absent_peer(case: Case, fault: Problem, present: Collection[str]) -> Doubt | None:
    """A peer that it never imports is a plugin, and may be what gives the service that it waits for."""
    manifest = case.plugin.manifest
    if not (manifest and fault.cause.kind == "waits" and fault.cause.services):
        return None
    brought = [copy.name for copy in case.plugin.packages.values()]
    peers = [
        name
        for name in manifest.names("peerDependencies")
        if not (is_host_module(name) or name.startswith((HOST_SCOPE, "react", "@types/")))
        and name not in (*present, *case.boot.host.packages, *brought)
        and f"node_modules/{name}" not in borrowed(case.plugin)
    ]
    return Doubt("needs-peer", plugins=tuple(peers), name=fault.cause.services[0]) if peers else None


def identity(fiber: Fiber) -> object:
    """The same for the fiber that the same code starts in another trial."""
    return fiber.frames[:2], fiber.inject


def _twin(case: Case, fiber: Fiber) -> Fiber | None:
    return next((other for other in case.fibers if identity(other) == identity(fiber)), None)


def _is_replaced(ran: Fiber, baseline: Case, target: Case) -> bool:
    """Whether another part of the plugin does on the target what this one did on the baseline."""
    before = {(added.kind, added.name) for added in baseline.contributions if added.fiber == ran.uid}
    if before:
        return before <= {(added.kind, added.name) for added in target.contributions}
    old_services = baseline.seen.services
    return any(
        fiber.state == "active" and not old_services.issuperset(fiber.inject) for fiber in target.fibers
    )


RULE = Rule("pending-inject", "No row or nested fiber waits for a service that is gone", _inspect, _compare)
