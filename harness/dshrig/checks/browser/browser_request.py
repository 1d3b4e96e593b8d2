from collections.abc import Iterator

from dshrig.checks.browser.browser_half import Half, running_half
from dshrig.checks.browser.result import NAME, FailedRequest
from dshrig.checks.case import Case
from dshrig.checks.causes import Cause, Quote, Remedy
from dshrig.checks.rule import Problem, Rule, version
from dshrig.checks.wording import NO_NETWORK, steady


def _compare(baseline: Case | None, target: Case) -> Iterator[Problem]:
    before, after = running_half(baseline), running_half(target)
    if not after or (baseline and not before) or after.is_stranded:
        return
    known = {_identity(request) for request in after.empty.requests}
    known |= {_identity(request) for request in before.visit.requests} if before else set()
    for request in after.visit.requests:
        is_new = _identity(request) not in known and not NO_NETWORK.search(request.answer)
        # What a route answers to our clicks says something only beside its answer to the same ones.
        is_comparable = before.took(request.step) if before else not request.step
        if is_new and is_comparable and _is_own(request, after, before):
            answer = " ".join(request.answer.split())
            yield Problem(
                subject=_identity(request),
                # Without a baseline, it may be what the route always answers when it has no settings.
                severity="error" if before else "note",
                cause=Cause(
                    "fails",
                    name=f"{request.method} {request.path}",
                    status=request.status,
                    error=Quote(answer) if answer else None,
                ),
                remedy=Remedy("check-route", host=version(target)),
                place=after.place(request.frames),
            )


def _identity(request: FailedRequest) -> tuple[str, str]:
    return request.method, steady(request.path)


def _is_own(request: FailedRequest, after: Half, before: Half | None) -> bool:
    if request.frames:
        # A plugin that wraps fetch is innermost on everyone's requests.
        return after.wrote(request.frames[-1:])
    added = [one for half in (after, before) if half for one in half.case.contributions]
    routes = [f"/plugins/{after.case.plugin.name}/*", *(one.name for one in added if one.kind == "route")]
    return any(
        f"{request.path}/".startswith(f"{route[:-1].rstrip('/')}/")
        if route.endswith("*")
        else request.path == route
        for route in routes
    )


RULE = Rule(
    "browser-request", "The host still answers its browser half", compare=_compare, stage=NAME, echoes=True
)
