from collections.abc import Iterator

from dshrig.checks.case import Case
from dshrig.checks.rule import Problem, Rule
from dshrig.checks.wording import described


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
                message=f'The host rejects the tool "{attempt.name}": {described(attempt.rejected)}',
                advice="Change the tool's definition as the message says.",
                place=case.place(attempt),
            )


RULE = Rule("tool-schema", "The host accepts each tool, also where the plugin hides the error", _inspect)
