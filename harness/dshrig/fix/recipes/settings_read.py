"""Read the host's own settings from `settings.describe()`, where `settings.get` is gone."""

from dshrig.fix.helper import Helper
from dshrig.fix.job import Changes, Job
from dshrig.fix.reading import constant, half, method_calls
from dshrig.fix.script import written
from dshrig.javascript.syntax import arguments

# Each is now a row of that id, all of whose settings are volatile. Others were renamed or reshaped.
_KEPT = ("llm-pi-ai", "agent-default-model")
_READ = Helper("""
// Newer hosts have no `settings.get`.
function readHostSettings(settings«: any», namespace«: string»)«: unknown» {
  if (settings?.get) return settings.get(namespace);
  return settings?.describe().find((one«: any») => one.ns === namespace)?.value;
}
""")


def mend(job: Job) -> Changes:
    is_named = job.cause.member == "settings.get"
    if not is_named and "settings.get is not a function" not in job.cause.said:
        return
    scripts = half(job.draft, browser=False)
    calls = [
        (script, call, holder)
        for script in filter(_READ.fits, scripts)
        for call, holder in method_calls(script, "get")
        if "settings" in written(holder).lower() and arguments(call)
        if constant(arguments(call)[0], scripts) in _KEPT
    ]
    blamed = [word.parent for _, word in job.sites("get")]
    if any(call.children[0] in blamed for _, call, _ in calls):
        for script, call, holder in calls:
            yield from _READ.called(script, call, written(holder))
