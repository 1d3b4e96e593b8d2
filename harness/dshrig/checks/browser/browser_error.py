from collections.abc import Iterator

from dshrig.checks.browser.browser_half import Half, running_half
from dshrig.checks.browser.result import NAME, PageError
from dshrig.checks.case import Case
from dshrig.checks.causes import Cause, Remedy, quote
from dshrig.checks.rule import Problem, Rule, version
from dshrig.checks.wording import NO_NETWORK, steady


def _inspect(case: Case) -> Iterator[Problem]:
    if half := running_half(case):
        yield from (_problem(half, error) for error in _errors(half) if error.kind != "logged")


def _compare(baseline: Case | None, target: Case) -> Iterator[Problem]:
    before, after = running_half(baseline), running_half(target)
    if not after or (baseline and not before):
        return
    known = {_gist(error) for error in before.visit.errors} if before else set()
    for error in _errors(after):
        if error.kind == "logged" and _gist(error) not in known:
            yield Problem(
                subject=_gist(error),
                # Without a baseline, it may be what the plugin always says when it has no settings.
                severity="error" if before else "note",
                cause=Cause("logs", error=quote(error.fault), in_browser=True),
                remedy=Remedy("adapt", host=version(target)),
                place=after.place(error.fault.frames + error.frames),
            )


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
    place = half.place(error.fault.frames + error.frames)
    cause = Cause(
        "render-throws" if error.kind == "render" else "unhandled",
        slot=error.slot or "",
        error=quote(error.fault),
        in_browser=True,
    )
    return Problem(subject=place, cause=cause, remedy=Remedy("adapt", host=version(half.case)), place=place)


RULE = Rule("browser-error", "Its browser half raises no error in the page", _inspect, _compare, stage=NAME)
