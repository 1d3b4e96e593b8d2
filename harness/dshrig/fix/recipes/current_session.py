"""Find the open conversation as the host's own page does, where the list of sessions has no `current`."""

import re

from tree_sitter import Node

from dshrig.fix.helper import Helper
from dshrig.fix.job import Changes, Job
from dshrig.fix.reading import function_around, half, last_name, origin, reads
from dshrig.fix.script import written
from dshrig.javascript.syntax import field, parameters, text

_GONE = "sessions.list.getSnapshot().current"
_SNAPSHOT = re.compile(r"sessions\w*\)?[?!]?\.list[?!]?\.getSnapshot(\?\.)?\(\)$", re.IGNORECASE)
_CURRENT = Helper("""
// On newer hosts, the open session is the one that the main view retains.
function currentSessionOf(list«: any»)«: any» {
  const isOpen = (session«: any») => session.retainedBy?.mainView > 0;
  return list?.current ?? Object.values«<any>»(list?.byId ?? {}).find(isOpen)?.id;
}
""")


def mend(job: Job) -> Changes:
    is_absent = job.cause.in_browser and (job.cause.kind, job.cause.member) == ("absent", "current")
    if job.cause.member != _GONE and not is_absent:
        return
    blamed = [word.parent for _, word in job.sites("current") if field(word.parent, "object")]
    # A finding has no column, and React's refs have a `current` too.
    is_clear = not is_absent and len({text(one) for one in blamed}) == 1
    for script in filter(_CURRENT.fits, half(job.draft, browser=True)):
        for access, holder in reads(script, "current"):
            is_list = _is_list(holder) or (is_clear and access in blamed)
            if is_list and field(access.parent, "object") != access and not _CURRENT.holds(script, access):
                yield script.replace(access, f"{_CURRENT.name}({written(holder)})")
                yield from _CURRENT.added(script, access)


def _is_list(holder: Node) -> bool:
    function = function_around(holder)
    call = function.parent.parent if function and function.parent else None
    is_selected = function and [*map(text, parameters(function))] == [text(holder)]
    return bool(
        _SNAPSHOT.search(text(origin(holder)))
        or ("session" in text(holder).lower() and f"{text(holder)}.byId" in text(function))
        or (is_selected and last_name(field(call, "function")) == "useSessions")
    )
