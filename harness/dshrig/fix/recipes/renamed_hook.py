"""Listen to an event, or fill a slot, by its new name too. Each host knows only one of the two."""

from dshrig.fix.job import Changes, Job, NotUnderstood
from dshrig.fix.script import written
from dshrig.javascript.syntax import arguments, field_text, parts


def mend(job: Job) -> Changes:
    if not (found := job.succession("event", "slot")):
        return
    old, new = found[0].name, found[1].thing.name
    for script in job.scripts():
        if next(script.words(new), None):
            continue
        strings = [one.parent for one in script.words(old) if one.type == "string_fragment" and one.parent]
        calls = ((one, one.parent and one.parent.parent) for one in strings)
        verbs = ("on", "once", "$on") if found[0].kind == "event" else ("inject",)
        for string, call in calls:
            if (
                not call
                or field_text(call, "function").rpartition(".")[2] not in verbs
                or arguments(call)[0] != string
            ):
                continue
            inner = [one for one in strings if call.start_byte <= one.start_byte < call.end_byte]
            if not job.upgrade.keeps_baseline:
                yield from (script.replace(parts(one)[0], new) for one in inner)
                continue
            # Whoever keeps the disposer would get only one of the two.
            if not call.parent or call.parent.type != "expression_statement":
                raise NotUnderstood
            name = script.unused_name(f"{found[0].kind}Name")
            # The baseline's types know only the old name.
            cast = f" as {written(string)}" * script.is_typescript
            names = f"[{written(string)}, {script.quoted(new)}{cast}]{' as const' * script.is_typescript}"
            yield script.before(call, f"for (const {name} of {names}) ")
            yield from (script.replace(one, name) for one in inner)
