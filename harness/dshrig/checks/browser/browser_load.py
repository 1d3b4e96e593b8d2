import re
from collections.abc import Iterator

from dshrig.checks.browser.browser_half import Half, half_of, running_half
from dshrig.checks.browser.result import NAME, Part
from dshrig.checks.case import Case
from dshrig.checks.rule import Problem, Rule
from dshrig.checks.wording import described, essence, quoted
from dshrig.trial.observation import Fault

_MISSING_MODULE = re.compile(r'require\("([^"]+)"\) missed the module table')
_BLOCKS = "That keeps the whole web UI from loading."


def _inspect(case: Case) -> Iterator[Problem]:
    if not (half := half_of(case)) or not (main := half.main):
        return
    if main.state == "active":
        faults = [part.fault for part in half.parts if part.fault]
        yield from (
            _thrown(half, fault, "A part of its browser half", "") for fault in faults if _is_own(half, fault)
        )
    elif fault := _own_fault(half, main):
        yield _thrown(half, fault, "Its browser half", f" {_BLOCKS}" if half.visit.failure else "")
    elif half.visit.failure and not _may_be_a_victim(half, main):
        yield _unstarted(half, main)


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


def _thrown(half: Half, fault: Fault, what: str, effect: str) -> Problem:
    if missing := _MISSING_MODULE.search(fault.message):
        return Problem(
            subject=missing[1],
            message=f"{what} requires {missing[1]}, which the web UI does not have.{effect}",
            advice=f"Use a module that {half.case.host_name} serves, or put this one into the bundle.",
            place=half.place(fault.frames),
        )
    return Problem(
        subject=essence(fault),
        message=f"{what} fails as it starts: {described(fault).rstrip('.')}.{effect}",
        advice=f"Adapt this line to {half.case.host_name}, or test for the feature first.",
        place=half.place(fault.frames),
    )


def _unstarted(half: Half, main: Part) -> Problem:
    if main.state == "pending":
        subject: object = main.waiting_for
        cause = f"waits for ever for the service {quoted(main.waiting_for)}"
        advice = "Take it out of the bundle's `inject`, and use `ctx.inject` for the part that needs it."
    elif main.state == "loading":
        subject, cause = main.state, "never finishes starting"
        advice = "Let its `apply` return without waiting for anything slow."
    else:
        subject = "failed"
        cause = f"does not load: {described(main.fault)}" if main.fault else "exports no plugin"
        advice = "Check that the bundle registers under the package's name, and exports `apply`."
    return Problem(
        subject=subject, message=f"Its browser half {cause}. {_BLOCKS}", advice=advice, place=half.place(())
    )


def _compare(baseline: Case | None, target: Case) -> Iterator[Problem]:
    before, after = running_half(baseline), half_of(target)
    if not before or not after or after.visit.failure:
        return
    if not after.main and target.rows and all(row.state == "active" for row in target.rows):
        yield Problem(
            subject="unserved",
            message="The web UI no longer loads its browser half.",
            advice=f"Check `dsh.client` and the ./client export against {target.host_name}.",
            place=after.place(()),
        )


RULE = Rule("browser-load", "Its browser half starts in the web UI", _inspect, _compare, stage=NAME)
