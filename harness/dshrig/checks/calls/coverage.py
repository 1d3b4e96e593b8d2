"""Which of a plugin's contributions on the host were used."""

from collections.abc import Iterator

from dshrig.checks.calls.result import Calls, Use, own_calls
from dshrig.checks.case import Case
from dshrig.checks.causes import quote
from dshrig.checks.surface import Surface
from dshrig.checks.turn.result import turn_of

# The host asks for each of these whenever it makes a prompt.
_IN_A_PROMPT = ("prompt section", "prompt context", "prompt variable")
_MAX_QUOTE = 120


def surfaces(case: Case) -> Iterator[Surface]:
    calls = own_calls(case)
    turn = turn_of(case.seen)
    uses: dict[tuple[str, str], list[Use]] = {
        (added.kind, added.name): [] for added in case.contributions if added.kind != "service"
    }
    for use in (calls or Calls()).uses:
        uses.setdefault((use.kind, use.name), []).append(use)
    for (kind, name), made in uses.items():
        if kind in _IN_A_PROMPT:
            yield Surface(kind, name, None if turn and turn.sent else "no-turn")
        elif any(use.outcome in ("worked", "scripted") for use in made):
            yield Surface(kind, name)
        elif made:
            # A route that wants another method says little, and its later calls had more input.
            use = max(reversed(made), key=lambda one: not one.text.startswith("status 405"))
            said = " ".join((str(quote(use.error)) if use.error else use.text).split())
            yield Surface(kind, name, use.outcome, said[:_MAX_QUOTE])
        else:
            yield Surface(kind, name, "no-driver" if calls else "untried")
    heard = {one.event for one in calls.listeners if one.ran} if calls else set()
    for event in dict.fromkeys(one.event for one in (calls or Calls()).listeners):
        if ("listener", event) not in uses:
            yield Surface("listener", event, None if event in heard else "never-sent")
