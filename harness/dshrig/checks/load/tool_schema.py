from collections.abc import Iterator

from dshrig.checks.case import Case
from dshrig.checks.causes import Cause, Remedy, quote
from dshrig.checks.rule import Problem, Rule


def _inspect(case: Case) -> Iterator[Problem]:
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


RULE = Rule("tool-schema", "The host accepts each tool, also where the plugin hides the error", _inspect)
