"""Which of the resolver's losses are findings, and how grave. docs/checks.md states the rule."""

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
# The first two leave to the others what those have found, so neither may ask the other. The last says less.
_OWN_RULES = ("removed-member", "removed-api", "lost-input")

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
    if loss.outcome is Outcome.DEFAULTS:
        is_gone = loss.entry.state == "removed" and loss.entry.subject in MEMBERS
        return "note" if is_gone and is_reached and not is_adapted else None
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


def untold(found: list[Weighed], told: Told) -> Iterator[Weighed]:
    """An error at each site that has none yet, and one note for a thing that has no error."""
    taken = {problem.place for _, problem in told if problem.severity == "error"}
    said = {(loss.owner, loss.key) for loss, level in found if level == "error"}
    for loss, level in found:
        is_new = level == "error" or (loss.owner, loss.key) not in said
        if level and is_new and (loss.file, loss.line) not in taken:
            said.add((loss.owner, loss.key))
            yield Weighed(loss, level)


def problem_of(found: Weighed, name: str, cause: Cause, remedy: Remedy, case: Case) -> Problem:
    loss, is_error = found.loss, found.severity == "error"
    return Problem(
        # As for a read that ran, so that a finding keeps its id once a scenario reaches it.
        subject=(loss.key, loss.file, loss.line, loss.outcome) if is_error else name,
        severity="error" if is_error else "note",
        cause=replace(cause, missing=loss.entry.subject, host=version(case), in_browser=loss.in_browser),
        remedy=replace(remedy, candidates=loss.entry.successors),
        place=(loss.file, loss.line),
        is_certain=is_error,
    )
