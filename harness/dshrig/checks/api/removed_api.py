from collections.abc import Iterator

from dshrig.checks.api.catalogue import WORDS
from dshrig.checks.api.losses import MEMBERS, Told, Weighed, losses, other_problems, problem_of, untold
from dshrig.checks.api.resolver import Loss
from dshrig.checks.browser.browser_half import running_half
from dshrig.checks.case import Case
from dshrig.checks.causes import Cause, Remedy
from dshrig.checks.rule import Problem, Rule
from dshrig.checks.trace.course import lines_that_got
from dshrig.checks.tripwires.fallback import Outcome
from dshrig.checks.tripwires.result import NAME


def _compare(baseline: Case | None, target: Case) -> Iterator[Problem]:
    found = losses(baseline, target) if baseline else []
    found = [one for one in found if one.severity and one.loss.entry.subject not in MEMBERS]
    if baseline and found:
        told = other_problems(baseline, target)
        unsettled = [one for one in found if not _is_settled(one.loss, told, baseline, target)]
        yield from (_problem(one, target) for one in untold(unsettled, told))


def _problem(found: Weighed, case: Case) -> Problem:
    loss, name = found.loss, found.loss.key
    what = loss.entry.subject.removeprefix("browser-")
    cause = Cause(
        "skips" if loss.outcome is Outcome.SKIPS else "loses" if found.severity == "error" else "unreached",
        what=what,
        name=name,
        services=(name,) if what == "service" else (),
        module={"module": name, "export": loss.owner}.get(what, ""),
        symbol=name if what == "export" else "",
        event=name if what == "event" else "",
        slot=name if what == "slot" else "",
    )
    moves = ((name, loss.entry.moved_to),) if what == "export" and loss.entry.moved_to else ()
    return problem_of(found, name, cause, Remedy("replace", name=name, moves=moves), case)


def _is_settled(loss: Loss, told: Told, baseline: Case, target: Case) -> bool:
    """Whether the trial has shown what comes of it, which is surer than the source."""
    if loss.owner == WORDS:
        return (loss.file, loss.line) in lines_that_got(baseline)
    causes = [problem.cause for _, problem in told]
    here = [problem.cause for _, problem in told if problem.place[0] == loss.file]
    match loss.entry.subject.removeprefix("browser-"):
        case "service":
            is_given = any((one.kind, one.name) == ("service", loss.key) for one in target.seen.accepted)
            is_waited_for = loss.is_declared and any(loss.key in cause.services for cause in causes)
            return is_waited_for or (is_given and not loss.in_browser)
        case "module":
            return loss.is_declared and any(cause.module == loss.key for cause in here)
        case "event":
            return any(cause.event == loss.key for cause in causes)
        case "slot":
            before = running_half(target) and running_half(baseline)
            return bool(
                before
                and any(use.slot == loss.key and before.wrote(use.frames) for use in before.visit.slots)
            )
    return False


RULE = Rule(
    "removed-api",
    "Its code uses no service, module, export, event or slot that the target has lost, unless it falls back",
    compare=_compare,
    needs_baseline=True,
    # It has no stage of its own, and applies wherever that one does: between two different hosts.
    stage=NAME,
)
