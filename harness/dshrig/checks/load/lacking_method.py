"""A plugin may stand in for a service of the host, whose other parts then call it as they would their own."""

import re
from collections.abc import Iterator

from dshrig.checks.case import Case
from dshrig.checks.causes import Cause, Remedy
from dshrig.checks.rule import Problem, Rule, version
from dshrig.hosts.host import Host


def _compare(baseline: Case | None, target: Case) -> Iterator[Problem]:
    if not baseline:
        return
    for own in target.contributions:
        if own.kind == "service" and own.frames and (old := _hosts_methods(baseline, own.name)):
            for method in sorted(_hosts_methods(target, own.name) - old - set(own.methods)):
                if _calls(target.boot.host, own.name, method):
                    yield Problem(
                        subject=(own.name, method),
                        cause=Cause("lacks", host=version(target), name=own.name, member=method),
                        remedy=Remedy("implement", name=method),
                        place=target.place(own),
                    )


def _hosts_methods(case: Case, service: str) -> set[str]:
    usual = case.boot.control.seen.accepted
    return {name for one in usual if (one.kind, one.name) == ("service", service) for name in one.methods}


def _calls(host: Host, service: str, method: str) -> bool:
    """With no `?.`, which would allow for its absence."""
    call = re.compile(rf"{re.escape(service)}\b[\"')]*\??\.{re.escape(method)}\(".encode())
    return any(call.search(code) for one in host.own_packages.values() for code in one.code("lib/*.js"))


RULE = Rule(
    "lacking-method",
    "A service that it gives in place of the host's has the methods that the target calls",
    compare=_compare,
    needs_baseline=True,
)
