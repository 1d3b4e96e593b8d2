"""A plugin that gives up at once has no fault to show on either host, and must not pass for that."""

import re

from dshrig.checks.inquiry import Doubt, Inquiry
from dshrig.checks.rule import version
from dshrig.checks.trace.course import Code, course_of
from dshrig.checks.trace.result import NAME
from dshrig.checks.trace.scripts import scripts_of

_LOOKUP = re.compile(r"""\w*(?:ctx|context)\.get\(['"`](\w+)['"`]\)""", re.IGNORECASE)


def follow_up(inquiry: Inquiry) -> None:
    # The registry imports this module.
    from dshrig.checks.registry import surfaces

    case = inquiry.cases[-1]
    if inquiry.is_faulty(-1) or case.contributions or surfaces(case) or not (course := course_of(case, NAME)):
        return
    offered = {added.name for added in case.boot.control.seen.accepted if added.kind == "service"}
    code = Code(scripts_of(case.plugin))
    for spot in (spot for spot in course.seen if course.sorts(spot) == {"nothing"}):
        if (lookup := _LOOKUP.fullmatch(code.quote(spot))) and lookup[1] in offered:
            place = f"{case.plugin.own_file(spot.path)}:{spot.site.line}"
            inquiry.doubt(Doubt("looked-too-early", version(case), name=lookup[1], quote=place))
