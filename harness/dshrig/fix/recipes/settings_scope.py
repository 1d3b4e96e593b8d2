"""Bind a page's settings through `configForms`, which has the snapshots and writes of `settingsScope`."""

import re
from collections.abc import Iterator

from dshrig.fix.helper import Helper, styled, without
from dshrig.fix.job import Changes, Job, NotUnderstood
from dshrig.fix.reading import (
    constant,
    context_of,
    half,
    members,
    method_calls,
    top_function,
    value_of,
)
from dshrig.fix.rows import own_row
from dshrig.fix.script import Edit, Script, written
from dshrig.javascript.syntax import above, arguments, field_text, parameters, text

_OLD = "settingsScope"
_BIND = Helper("""
// Newer hosts have `configForms` in place of `settingsScope`.
function bindSettingsForm«<T>»(
  ctx«: any»,
  spec«: { namespace: string; decode?: (value: unknown) => T }»,
)«: any» {
  return ctx.get('configForms')?.get(spec.namespace) ?? ctx.get('settingsScope').bind(spec);
}
""")
_START = "applyWithSettings"
_APPLY = """apply({parameter})«: void» {{
  // A host has one of the two.
  {context}.inject(['settingsScope'], {start});
  {context}.inject(['configForms'], {start});
}}

function {start}"""
# The new snapshot has no `mode`.
_MODE = re.compile(rb"\.mode\s*[!=]==?\s*.(host|memory)\b")


def mend(job: Job) -> Changes:
    if not job.cause.in_browser or _OLD not in job.cause.services:
        return
    scripts = half(job.draft, browser=True)
    row = own_row(job.draft)
    if row and not any(_MODE.search(script.code) for script in scripts):
        yield from (edit for script in scripts for edit in _bound(script, scripts, row.id))


def _bound(script: Script, scripts: list[Script], row: str) -> Iterator[Edit]:
    """Only the plugin's own row is known to have its namespace for an id."""
    words = [word for word in script.words(_OLD) if not _BIND.holds(script, word)]
    for call, holder in method_calls(script, "bind"):
        context = context_of(holder, _OLD)
        spec = members(arguments(call)[0]) if context and arguments(call) else {}
        is_own = [*spec] == ["namespace"] and constant(value_of(spec["namespace"]), scripts) == row
        if context and is_own and _BIND.fits(script) and not _BIND.holds(script, call):
            words = [word for word in words if word.parent != holder]
            yield from _BIND.called(script, call, written(context))
    for word in words:
        string, holder, declarator, *_ = *above(word), word, word
        apply = top_function(script, "apply")
        is_injected = holder.type == "array" and field_text(declarator, "name") == "inject"
        if not (is_injected and apply and text(apply).startswith("function") and len(parameters(apply)) == 1):
            raise NotUnderstood
        parameter = parameters(apply)[0]
        context_name = field_text(parameter, "pattern") or text(parameter)
        code = _APPLY.format(
            parameter=written(parameter), context=context_name, start=script.unused_name(_START)
        )
        yield without(script, string)
        yield script.replace(apply.children[1], styled(script, code, script.indent_of(apply)).lstrip())
