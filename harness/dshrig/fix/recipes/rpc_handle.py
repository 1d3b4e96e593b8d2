"""Give `connection.rpc.handle` the web server, which it reads from its caller's context without injecting."""

from dshrig.fix.helper import Helper
from dshrig.fix.job import Changes, Job
from dshrig.fix.reading import context_of, half, last_name, method_calls, origin
from dshrig.fix.script import written
from dshrig.javascript.syntax import field

CAUTION = "Newer hosts ignore a channel's `authority`, so any signed-in page can call it."
# `ctx.root.connection` would do too, but its channel outlives the plugin.
_HANDLE = Helper("""
// Newer hosts fail in `rpc.handle` unless the context itself carries `webServer`.
function handleRpcChannel(
  ctx«: any»,
  channel«: string»,
  handler«: (endpoint: string, payload: any, signal: AbortSignal) => unknown»,
  options«?: object»,
)«: () => Promise<void>» {
  const fiber = ctx.inject(['connection', 'webServer'], (web«: any») => {
    web.extend({ webServer: web.webServer }).connection.rpc.handle(channel, handler, options);
  });
  return () => fiber.dispose();
}
""")


def mend(job: Job) -> Changes:
    if 'cannot get property "webServer" without inject' not in job.cause.said or job.sites("webServer"):
        return
    for script in filter(_HANDLE.fits, half(job.draft, browser=False)):
        for call, holder in method_calls(script, "handle"):
            rpc = origin(holder)
            connection = field(rpc, "object") if last_name(rpc) == "rpc" else None
            context = context_of(connection, "connection") if connection else None
            if context and not _HANDLE.holds(script, call):
                yield from _HANDLE.called(script, call, written(context))
