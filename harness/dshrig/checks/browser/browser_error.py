from collections.abc import Iterator
from dataclasses import replace

from dshrig.checks.browser.browser_half import Half, running_half
from dshrig.checks.browser.result import NAME, PageError
from dshrig.checks.case import Case, Place
from dshrig.checks.causes import Cause, Remedy, quote
from dshrig.checks.load.denied import possibly_own
from dshrig.checks.rule import Problem, Rule, version
from dshrig.checks.wording import DEFECT, NO_NETWORK, steady


def _inspect(case: Case) -> Iterator[Problem]:
    if half := running_half(case):
        yield from (_problem(half, error) for error in _errors(half) if _is_its_fault(half, error))


def _is_its_fault(half: Half, error: PageError) -> bool:
    """Whether neither our clicks nor the lack of internet can be behind it."""
    if error.kind == "logged":
        return False
    if not error.step or (error.kind == "command" and not error.follows_use):
        return True
    if _may_lack_an_answer(half):
        return False
    is_unprovoked = error.kind == "render" and not error.follows_use
    return is_unprovoked or bool(DEFECT.search(error.fault.message))


def _may_lack_an_answer(half: Half) -> bool:
    """Whether the sandbox came in the way of a request of the page, or of the host half that answers it."""
    case = half.case
    is_denied = any(one.kind != "variable" for one in possibly_own(case))
    return any(map(case.plugin.own_file, half.visit.askers if is_denied else half.visit.outside_askers))


def _compare(baseline: Case | None, target: Case) -> Iterator[Problem]:
    before, after = running_half(baseline), running_half(target)
    if not after or (baseline and not before):
        return
    errors = _errors(after)
    told = {_place(after, error) for error in errors if _is_its_fault(after, error)}
    for error in errors:
        if _is_its_fault(after, error) or (error.step and _place(after, error) in told):
            continue
        if (error.step and after.is_stranded) or (before and _fails_too(before, after, error)):
            continue
        # With nothing to compare, it may be what the plugin always does when it has no settings.
        if before and _was_tried(before, error):
            yield _problem(after, error)
        elif not error.step or error.kind == "render" or DEFECT.search(error.fault.message):
            yield replace(_problem(after, error), severity="note")


def _was_tried(before: Half, error: PageError) -> bool:
    unseen = {one.name.partition(": ")[0] for one in before.offers if one.unused}
    return before.took(error.step) and not (error.kind == "render" and error.slot in unseen)


def _fails_too(before: Half, after: Half, error: PageError) -> bool:
    """Past the first screen, hosts may word the same refusal differently, so line and control count too."""
    if any(_gist(old) == _gist(error) for old in before.visit.errors):
        return True
    return bool(error.step) and any(
        _place(before, old) == _place(after, error) or (error.follows_use and old.step == error.step)
        for old in _errors(before)
        if old.kind == error.kind
    )


def _place(half: Half, error: PageError) -> Place:
    return half.place(error.fault.frames + error.frames)


def _errors(half: Half) -> list[PageError]:
    hosts_own = {_gist(error) for error in half.empty.errors}
    return [
        error
        for error in half.visit.errors
        # A plugin that wraps console.error is innermost on everyone's calls.
        if half.wrote(error.fault.frames or error.frames[-1:])
        and _gist(error) not in hosts_own
        and not NO_NETWORK.search(error.fault.message)
    ]


def _gist(error: PageError) -> str:
    return steady(error.fault.message.strip().partition("\n")[0])


def _problem(half: Half, error: PageError) -> Problem:
    place, said, name = _place(half, error), quote(error.fault), error.slot or ""
    if error.kind == "logged":
        cause = Cause("logs", error=said, in_browser=True)
    elif error.kind == "command":
        cause = Cause("command-throws", name=name, error=said, in_browser=True)
    else:
        cause = Cause(
            "render-throws" if error.kind == "render" else "unhandled", slot=name, error=said, in_browser=True
        )
    return Problem(
        subject=_gist(error) if error.kind == "logged" else place,
        cause=cause,
        remedy=Remedy("adapt", host=version(half.case)),
        place=place,
    )


RULE = Rule("browser-error", "Its browser half raises no error in the page", _inspect, _compare, stage=NAME)
