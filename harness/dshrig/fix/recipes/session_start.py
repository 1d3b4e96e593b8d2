"""Hear of a session's start through `agent/created`, which now has the `source` of `agent/session-start`."""

from dshrig.fix.helper import Helper
from dshrig.fix.job import Changes, Job
from dshrig.fix.reading import half, method_calls
from dshrig.fix.script import written
from dshrig.javascript.syntax import arguments, literal, unwrapped

_OLD = "agent/session-start"
_LISTEN = Helper("""
// Newer hosts tell of a session's start in `agent/created`, which only there has a `source`.
function listenToSessionStart(
  ctx«: any»,
  listener«: (start: { agent: any; source: any }) => unknown»,
)«: () => void» {
  const tell = async (start«: any») => listener(start);
  const disposers = [
    ctx.on('agent/session-start', listener),
    // The host awaits this event and fails with it, which it did not do for the old one.
    ctx.on('agent/created', (start«: any») => {
      if (start.source) tell(start).catch((error) => ctx.logger.warn(error));
    }),
  ];
  return () => disposers.forEach((dispose) => dispose());
}
""")


def mend(job: Job) -> Changes:
    if job.cause.event != _OLD:
        return
    for script in filter(_LISTEN.fits, half(job.draft, browser=False)):
        for call, holder in method_calls(script, "on"):
            given = arguments(call)
            if len(given) == 2 and literal(unwrapped(given[0])) == _OLD and not _LISTEN.holds(script, call):
                yield script.replace(call.children[0], _LISTEN.name)
                yield script.replace(given[0], written(holder))
                yield from _LISTEN.added(script, call)
