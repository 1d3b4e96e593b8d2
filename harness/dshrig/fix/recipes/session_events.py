"""Read a session's log with `snapshotEvents()`, which gives the frozen array that `events` did."""

from collections.abc import Iterator

from tree_sitter import Node

from dshrig.fix.helper import Helper
from dshrig.fix.job import Changes, Job
from dshrig.fix.reading import function_around, half, last_name, reads
from dshrig.fix.script import Edit, Script, written
from dshrig.javascript.syntax import field, has_token, text

_GONE = "Session.events"
_EVENTS_OF = Helper("""
// Newer hosts have `snapshotEvents()` in place of `events`.
function loggedEvents«<S>»(session«: S»)«: S extends { events?: unknown } ? S['events'] : undefined» {
  return «(»session« as any)»?.snapshotEvents?.() ?? «(»session« as any)»?.events;
}
""")


def mend(job: Job) -> Changes:
    blamed = [word.parent for _, word in job.sites("events")]
    is_gone = any((one.name, one.action) == (_GONE, "removed") for one in job.upgrade.diff.changes)
    is_named = job.cause.member == _GONE
    if not (is_named or (is_gone and any(_is_session(field(one, "object")) for one in blamed))):
        return
    # All of them, since a read that did not run has no finding.
    for script in filter(_EVENTS_OF.fits, half(job.draft, browser=False)):
        sites = [
            (access, holder)
            for access, holder in reads(script, "events")
            if (_is_session(holder) or (is_named and blamed.count(access) and _is_alone(access, blamed)))
            and "snapshotEvents" not in text(function_around(access))
        ]
        is_certain = all(text(holder).lower().endswith("agent.session") for _, holder in sites)
        for access, holder in sites:
            if is_certain and not job.upgrade.keeps_baseline:
                yield script.replace(access.children[-1], "snapshotEvents()")
            else:
                yield from _on_both(script, access, holder)


def _is_session(holder: Node | None) -> bool:
    return last_name(holder).lower().endswith("session")


def _is_alone(access: Node, blamed: list[Node | None]) -> bool:
    """A finding has a line and no column."""
    return all(text(one) == text(access) for one in blamed if field(one, "object"))


def _on_both(script: Script, access: Node, holder: Node) -> Iterator[Edit]:
    yield script.replace(access, f"{_EVENTS_OF.name}({written(holder)})")
    user = access.parent
    # The call ends an optional chain, so what follows must begin a new one.
    is_cut = "?." in text(access) and user and field(user, "object") == access
    if is_cut and user and not has_token(user, "optional_chain"):
        yield script.before(user.children[1], "?" if user.type == "member_expression" else "?.")
    yield from _EVENTS_OF.added(script, access)
