"""Open a conversation with `uiWorkspace.openSession`, where the page's `sessions` has no `open`."""

from dshrig.fix.helper import Helper
from dshrig.fix.job import Changes, Job
from dshrig.fix.reading import call_of, context_of, half, reads
from dshrig.fix.script import written
from dshrig.javascript.syntax import arguments

_OPEN = Helper("""
// Newer hosts open a session through `uiWorkspace`.
function showSession(ctx«: any», id«: string»)«: void» {
  const sessions = ctx.get('sessions');
  if (sessions?.open) sessions.open(id);
  else ctx.get('uiWorkspace').openSession(id);
}
""")


def mend(job: Job) -> Changes:
    if job.cause.member != "sessions.open":
        return
    for script in filter(_OPEN.fits, half(job.draft, browser=True)):
        sites = [
            (call_of(access), context)
            for access, holder in reads(script, "open")
            if (context := context_of(holder, "sessions")) and not _OPEN.holds(script, access)
        ]
        # A test of the member would go on skipping the call.
        if all(call and len(arguments(call)) == 1 for call, _ in sites):
            for call, context in sites:
                yield from _OPEN.called(script, call, written(context)) if call else ()
