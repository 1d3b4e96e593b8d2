import dataclasses
import re
from collections.abc import Iterator

from msgspec.structs import replace

from dshrig.checks.browser.browser_half import Half, half_of, running_half
from dshrig.checks.browser.result import NAME, Part
from dshrig.checks.case import Case
from dshrig.checks.causes import Cause, Remedy, quote
from dshrig.checks.rule import Problem, Rule, version
from dshrig.checks.wording import essence
from dshrig.trial.observation import Fault

_NEVER_STARTS = "the browser half never starts"
_MISSING_MODULE = re.compile(r'require\("([^"]+)"\) missed the module table')


def _inspect(case: Case) -> Iterator[Problem]:
    if not (half := half_of(case)) or not (main := half.main):
        return
    if main.state == "active":
        faults = [part.fault for part in half.parts if part.fault]
        yield from (_thrown(half, fault, nested=True) for fault in faults if _is_own(half, fault))
    elif fault := _own_fault(half, main):
        yield dataclasses.replace(_thrown(half, fault, nested=False), effect=_NEVER_STARTS)
    elif half.visit.failure and not _may_be_a_victim(half, main):
        yield dataclasses.replace(_unstarted(half, main), effect=_NEVER_STARTS)


def _is_own(half: Half, fault: Fault) -> bool:
    return not fault.frames or half.wrote(fault.frames)


def _own_fault(half: Half, main: Part) -> Fault | None:
    """What its own code threw. A script that throws or does not parse only fails to register."""
    if main.fault and main.fault.frames:
        return main.fault if half.wrote(main.fault.frames) else None
    for error in half.visit.errors if main.fault else ():
        frames = error.fault.frames or error.frames
        if error.kind == "uncaught" and half.wrote(frames):
            return Fault(name=error.fault.name, message=error.fault.message, frames=frames)
    return None


def _may_be_a_victim(half: Half, main: Part) -> bool:
    """Hosts serve many bundles as one script, and a failed half provides no services."""
    others = [part for part in half.visit.parts if not part.nested and part is not main]
    if main.state == "failed":
        return any(error.kind == "uncaught" for error in half.visit.errors) and any(
            part.state == "failed" for part in others
        )
    return main.state != "loading" and any(part.state in ("failed", "loading") for part in others)


def _thrown(half: Half, fault: Fault, nested: bool) -> Problem:
    host, blocks = version(half.case), not nested and bool(half.visit.failure)
    if missing := _MISSING_MODULE.search(fault.message):
        return Problem(
            subject=missing[1],
            cause=Cause(
                "no-module",
                missing="module",
                module=missing[1],
                nested=nested,
                in_browser=True,
                blocks_ui=blocks,
            ),
            remedy=Remedy("replace-module", host=host),
            place=half.place(fault.frames),
            is_certain=True,
        )
    return Problem(
        subject=essence(fault),
        cause=Cause("throws", error=quote(fault), nested=nested, in_browser=True, blocks_ui=blocks),
        remedy=Remedy("adapt", host=host),
        place=half.place(fault.frames),
    )


def _unstarted(half: Half, main: Part) -> Problem:
    if main.state == "pending":
        subject: object = main.waiting_for
        cause, remedy = Cause("waits", services=main.waiting_for), Remedy("make-optional")
    elif main.state == "loading":
        subject, cause, remedy = main.state, Cause("stalls"), Remedy("return")
    else:
        subject, remedy = "failed", Remedy("check-bundle")
        cause = Cause("unregistered", error=quote(main.fault) if main.fault else None)
    return Problem(
        subject=subject,
        cause=replace(cause, in_browser=True, blocks_ui=True),
        remedy=remedy,
        place=half.place(()),
    )


def _compare(baseline: Case | None, target: Case) -> Iterator[Problem]:
    before, after = running_half(baseline), half_of(target)
    if not before or not after or after.visit.failure:
        return
    if not after.main and target.rows and all(row.state == "active" for row in target.rows):
        yield Problem(
            subject="unserved",
            cause=Cause("unserved", in_browser=True),
            remedy=Remedy("check-manifest", host=version(target)),
            place=after.place(()),
        )


RULE = Rule("browser-load", "Its browser half starts in the web UI", _inspect, _compare, stage=NAME)
