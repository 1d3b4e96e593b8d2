from collections.abc import Iterator

from dshrig.checks.case import Case
from dshrig.checks.causes import Cause, Remedy, quote
from dshrig.checks.rule import Problem, Rule


def _inspect(case: Case) -> Iterator[Problem]:
    for added in (one for one in case.contributions if one.kind == "tool"):
        # The hosts pass it on unchecked, and DeepSeek's API then answers every request with status 400.
        parameters = (added.schema or {}).get("parameters")
        if isinstance(parameters, dict) and parameters.get("type") != "object":
            cause = Cause("no-object", name=added.name)
            yield Problem(
                subject=added.name, cause=cause, remedy=Remedy("use-schema"), place=case.place(added)
            )
    # A plugin may try one shape, and register another when the host turns it down.
    registered = {added.name for added in case.contributions if added.kind == "tool"}
    for attempt in case.rejections:
        if (
            attempt.kind == "tool"
            and attempt.rejected
            and not attempt.held_by
            and attempt.name not in registered
        ):
            yield Problem(
                subject=attempt.name,
                cause=Cause("rejected", name=attempt.name, error=quote(attempt.rejected)),
                remedy=Remedy("change-tool"),
                place=case.place(attempt),
            )


RULE = Rule("tool-schema", "The host and the model's API accept each tool", _inspect)
