"""Show a plugin's settings card on its page of the plugin manager, where `settings.plugin.item` is gone."""

from dshrig.fix.job import Changes, Job
from dshrig.fix.reading import half, last_name, members, method_calls, origin
from dshrig.fix.script import Edit
from dshrig.javascript.syntax import above, arguments, field, literal

_OLD, _NEW = "settings.plugin.item", "plugins.bundle.config"


def mend(job: Job) -> Changes:
    if job.cause.slot != _OLD:
        return
    for script in half(job.draft, browser=True):
        waits = [
            call
            for call, _ in method_calls(script, "inject")
            if arguments(call) and literal(origin(arguments(call)[0])) == _OLD
        ]
        # A package has one such page, so two cards would take each other's place.
        if len(waits) != 1 or _NEW.encode() in script.code:
            continue
        cards = [
            members(arguments(call)[0])
            for call, _ in method_calls(script, "register")
            if waits[0] in above(call) and arguments(call)
        ]
        statement = next(one for one in above(waits[0]) if one.type.endswith(("statement", "declaration")))
        outer = statement.children[0]
        is_whole = outer == waits[0] or last_name(field(outer, "function")) == "effect"
        is_listed = statement.parent and statement.parent.type in ("statement_block", "program")
        if not (is_whole and is_listed and len(cards) == 1 and "name" in cards[0] and "" not in cards[0]):
            continue
        slot, key = script.quoted(_NEW), f"key: {script.quoted(job.draft.manifest.name)}"
        # The types of the older host do not know the slot.
        slot += " as never" * (script.is_typescript and job.upgrade.keeps_baseline)
        edits = [script.replace(arguments(waits[0])[0], slot)]
        if "key" in cards[0]:
            edits += [script.replace(cards[0]["name"], f"name: {slot}"), script.replace(cards[0]["key"], key)]
        else:
            edits += [script.replace(cards[0]["name"], f"name: {slot}, {key}")]
        if not job.upgrade.keeps_baseline:
            yield from edits
            continue
        # Each waits for its slot, so only one of the two ever runs.
        copy, start = script.code[statement.start_byte : statement.end_byte], statement.start_byte
        for edit in sorted(edits, reverse=True):
            copy = copy[: edit.start - start] + edit.text + copy[edit.end - start :]
        gap = (script.newline + script.indent_of(statement)).encode()
        yield Edit(script.file, statement.end_byte, statement.end_byte, gap + copy)
