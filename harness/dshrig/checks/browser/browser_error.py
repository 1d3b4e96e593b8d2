from collections.abc import Iterator

from dshrig.checks.browser.browser_half import Half, running_half
from dshrig.checks.browser.result import NAME, PageError
from dshrig.checks.case import Case
from dshrig.checks.rule import Problem, Rule
from dshrig.checks.wording import NO_NETWORK, described, steady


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
                message=f"Its browser half logs an error and carries on: {described(error.fault)}",
                advice=_advice(after),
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
    what = (
        f'Its entry in the slot "{error.slot}" throws as it renders, and stays blank'
        if error.kind == "render"
        else "Its browser half leaves an error unhandled"
    )
    return Problem(
        subject=place, message=f"{what}: {described(error.fault)}", advice=_advice(half), place=place
    )


def _advice(half: Half) -> str:
    return f"Adapt the code that failed to {half.case.host_name}, or test for the feature first."


RULE = Rule("browser-error", "Its browser half raises no error in the page", _inspect, _compare, stage=NAME)
