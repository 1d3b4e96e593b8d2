"""A row that looks for a service before the host has started it gives up in silence, on either host alike."""

import re
from collections.abc import Iterator

from tree_sitter import Parser

from dshrig.checks.case import Case
from dshrig.checks.causes import Cause, Remedy
from dshrig.checks.inquiry import Doubt, Inquiry
from dshrig.checks.rule import Problem, Rule, version
from dshrig.checks.trace.course import Code, Spot
from dshrig.checks.trace.result import NAME, Traced
from dshrig.checks.trace.scripts import scripts_of
from dshrig.checks.tripwires.fallback import Outcome, outcome
from dshrig.javascript.modules import JAVASCRIPT
from dshrig.javascript.syntax import unwrapped

_LOOKUP = re.compile(r"""\w*(?:ctx|context)\.get\(['"`](\w+)['"`]\)""", re.IGNORECASE)
# A row of the profile has only the root above it. A deeper one, as in a preset, may keep its service private.
_TOP_LEVEL = 2


def _inspect(case: Case) -> Iterator[Problem]:
    code = Code(scripts_of(case.plugin))
    for spot, service in _early_lookups(case, code) if case.boot.sound else ():
        if not _is_meant(service, code.written[spot.path]) and _gives_up(spot, code):
            yield Problem(
                subject=(service, spot.path, spot.site.line),
                cause=Cause("too-early", name=service, host=version(case)),
                remedy=Remedy("inject", name=service),
                place=(case.plugin.own_file(spot.path), spot.site.line),
                may_be_chance=True,
            )


def follow_up(inquiry: Inquiry) -> None:
    """One that adds nothing at all must not pass, whatever it does without the service."""
    # The registry imports this module.
    from dshrig.checks.registry import surfaces

    case = inquiry.cases[-1]
    if inquiry.is_faulty(-1) or case.contributions or surfaces(case):
        return
    for spot, service in _early_lookups(case, Code(scripts_of(case.plugin))):
        place = f"{case.plugin.own_file(spot.path)}:{spot.site.line}"
        inquiry.doubt(Doubt("looked-too-early", version(case), name=service, quote=place))


def _early_lookups(case: Case, code: Code) -> Iterator[tuple[Spot, str]]:
    """Those that never got a service which the host has once it is up."""
    if not (found := case.seen.stage(NAME, Traced)):
        return
    sorts: dict[Spot, set[str]] = {}
    for one in found.trace.sightings:
        script = code.scripts.get(found.trace.files[one.file])
        if script and (site := script.sites[one.site]).names[-1:] == ("get",):
            sorts.setdefault(Spot(script.path, site), set()).add(one.saw)
    services = {spot: lookup[1] for spot in sorts if (lookup := _LOOKUP.fullmatch(code.quote(spot)))}
    # It may ask again on another line.
    got = {(spot.path, service) for spot, service in services.items() if sorts[spot] != {"nothing"}}
    for spot, service in services.items():
        if (spot.path, service) not in got and _is_offered(service, case):
            yield spot, service


def _is_offered(service: str, case: Case) -> bool:
    return all(
        any(
            (added.kind, added.name) == ("service", service) and len(added.rows) <= _TOP_LEVEL
            for added in seen.accepted
        )
        for seen in (case.boot.control.seen, case.seen)
    )


def _is_meant(service: str, source: str) -> bool:
    """Whether the file also waits for the service, or hides it from itself."""
    call = rf"\.(inject\(\s*[\[{{][^\]}}]*|isolate\(\W*)\b{service}\b"
    return "internal/service" in source or bool(re.search(call, source))


def _gives_up(spot: Spot, code: Code) -> bool:
    root = Parser(JAVASCRIPT).parse(code.written[spot.path].encode()).root_node
    call = root.named_descendant_for_byte_range(spot.site.start, spot.site.end)
    return bool(call) and outcome(unwrapped(call or root)) is Outcome.SKIPS


RULE = Rule("early-lookup", "It gives up on no service that the host is still starting", _inspect, stage=NAME)
