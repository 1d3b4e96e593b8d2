"""Add a service that the plugin's own line reads, and both hosts have, to its `inject`."""

import re

from dshrig.fix.job import Changes, Job
from dshrig.javascript.syntax import literal, parts, unwrapped

_UNDECLARED = re.compile(r'cannot get property "([\w$]+)" without inject')


def mend(job: Job) -> Changes:
    named = _UNDECLARED.search(job.cause.said)
    # Where the line does not name it, it is the host's code that reads it.
    if not named or not job.sites(service := named[1]):
        return
    # A row that waits for a service which the baseline lacks would never start there.
    if any((one.subject, one.name) == ("service", service) for one in job.upgrade.diff.changes):
        return
    for script in job.scripts():
        if ("client" in script.file) != job.cause.in_browser:
            continue
        holders = (token.parent for token in script.words("inject"))
        values = (
            holder.child_by_field_name("value") or holder.child_by_field_name("right")
            for holder in holders
            if holder
        )
        lists = [array for value in values if value and (array := unwrapped(value)).type == "array"]
        if len(lists) == 1 and service not in map(literal, items := parts(lists[0])):
            name = script.quoted(service)
            yield script.after(items[-1], f", {name}") if items else script.replace(lists[0], f"[{name}]")
        elif not lists and (
            exported := re.search(rb"^export (async )?function apply\b", script.code, re.MULTILINE)
        ):
            statement = script.root.first_named_child_for_byte(exported.start())
            while (
                statement
                and statement.prev_sibling
                and statement.prev_sibling.type == "comment"
                and statement.prev_sibling.end_point[0] + 1 == statement.start_point[0]
            ):
                statement = statement.prev_sibling
            if statement:
                yield script.before(statement, f"export const inject = [{script.quoted(service)}]\n\n")
