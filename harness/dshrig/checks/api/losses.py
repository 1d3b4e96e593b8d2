"""Which of the resolver's losses are findings, and how grave. docs/aftermath.md states the rule."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from msgspec.structs import replace

from dshrig.checks.api.known import resolutions
from dshrig.checks.api.resolver import Loss
from dshrig.checks.api.ways import Way
from dshrig.checks.browser.browser_half import running_half
from dshrig.checks.case import Case
from dshrig.checks.causes import Cause, Remedy
from dshrig.checks.rule import Problem, version
from dshrig.checks.tripwires.fallback import Outcome

MEMBERS = ("member", "service-member", "browser-member")
# Each leaves to the others what those have found, so neither may ask the other.
_OWN_RULES = ("removed-member", "removed-api")

Severity = Literal["error", "note"]
Told = list[tuple[str, Problem]]


class Weighed(NamedTuple):
    loss: Loss
    severity: Severity | None


def losses(baseline: Case, target: Case) -> list[Weighed]:
    """In the halves that ran on the baseline. One that did not has nothing to lose."""
    has_run = {False: any(row.state == "active" for row in baseline.rows), True: running_half(baseline)}
    return [
        Weighed(loss, severity(loss, resolution.is_adapted))
        for resolution in resolutions(baseline, target)
        for loss in resolution.losses
        if has_run[loss.in_browser]
    ]


def is_adapted(baseline: Case, target: Case) -> bool:
    return any(resolution.is_adapted for resolution in resolutions(baseline, target)[:1])


def severity(loss: Loss, is_adapted: bool) -> Severity | None:
    """None for one that is no finding."""
    if loss.outcome is Outcome.FALLS_BACK or loss.way is Way.SHUT:
        return None
    is_unguarded, is_reached = loss.outcome is Outcome.LOSES, loss.way is Way.OPEN and not loss.is_guess
    if loss.entry.state == "unsure":
        is_data = loss.entry.subject == "member"
        return "note" if is_data and is_unguarded and is_reached and not is_adapted else None
    if is_reached:
        return "error" if is_unguarded or not is_adapted else "note"
    return "note" if is_unguarded and not loss.key.startswith("_") else None


def other_problems(baseline: Case, target: Case) -> Told:
    # The registry imports this module.
    from dshrig.checks import registry as rules

    return [
        (rule.id, problem)
        for rule in rules.RULES
        if rule.id not in _OWN_RULES
        for problem in (
            *(rule.inspect(target) if rule.inspect else ()),
            *(rule.compare(baseline, target) if rule.compare else ()),
        )
    ]


def problems(found: list[Weighed], told: Told, case: Case) -> Iterator[Problem]:
    """An error at each site that has none yet, and one note for a thing that has no error."""
    taken = {problem.place for _, problem in told if problem.severity == "error"}
    said = {(loss.owner, loss.key) for loss, level in found if level == "error"}
    for loss, level in found:
        if level is None or (loss.file, loss.line) in taken:
            continue
        if level == "error" or (loss.owner, loss.key) not in said:
            said.add((loss.owner, loss.key))
            yield _problem(loss, level == "error", case)


def _problem(loss: Loss, is_error: bool, case: Case) -> Problem:
    entry, is_member = loss.entry, loss.entry.subject in MEMBERS
    name = f"{loss.owner.rpartition('#')[2]}.{loss.key}" if is_member else loss.key
    kind = "skips" if loss.outcome is Outcome.SKIPS else "loses" if is_error else "unreached"
    cause = Cause(
        "unseen" if entry.state == "unsure" else kind,
        missing=entry.subject,
        host=version(case),
        in_browser=loss.in_browser,
    )
    remedy = Remedy(
        "replace-member" if is_member else "replace",
        name=name.partition(".")[0] if is_member else name,
        candidates=entry.successors,
        moves=((name, entry.moved_to),) if entry.moved_to and entry.subject == "export" else (),
    )
    return Problem(
        subject=(loss.key, loss.file, loss.line, loss.outcome) if is_error else name,
        severity="error" if is_error else "note",
        cause=_naming(cause, loss, name),
        remedy=replace(remedy, kind="add-scenario") if is_member and kind == "unreached" else remedy,
        place=(loss.file, loss.line),
        is_certain=is_error,
    )


def _naming(cause: Cause, loss: Loss, name: str) -> Cause:
    match loss.entry.subject.removeprefix("browser-"):
        case "service":
            return replace(cause, what="service", name=name, services=(name,))
        case "module":
            return replace(cause, what="module", name=name, module=name)
        case "export":
            return replace(cause, what="export", name=name, module=loss.owner, symbol=name)
        case "event":
            return replace(cause, what="event", name=name, event=name)
        case "slot":
            return replace(cause, what="slot", name=name, slot=name)
    return replace(cause, member=name)
