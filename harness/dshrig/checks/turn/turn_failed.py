from collections.abc import Iterator

from dshrig.checks.case import Case
from dshrig.checks.load.second_copy import usurpers
from dshrig.checks.rule import Problem, Rule
from dshrig.checks.turn.result import NAME, Turn, turn_of
from dshrig.checks.wording import described, essence
from dshrig.trial.observation import Fault


def _inspect(case: Case) -> Iterator[Problem]:
    if not (turn := turn_of(case.seen)):
        return
    if turn.error and turn.outcome in ("failed", "stalled"):
        yield from _blamed(case, turn, turn.error, "A turn does not finish")
    if turn.tool_error:
        yield from _blamed(case, turn, turn.tool_error, "A harmless tool call fails")


def _blamed(case: Case, turn: Turn, fault: Fault, effect: str) -> Iterator[Problem]:
    is_hosts = not case.trial.owner(fault) and not case.trial.damage
    if case.owns(fault):
        yield Problem(
            subject=essence(fault),
            message=f"{effect}: {described(fault)}",
            advice=f"This code runs in an ordinary turn. Make it work on {case.host_name}.",
            place=case.place(fault),
        )
    elif is_hosts and usurpers(case):
        yield Problem(
            subject=effect,
            message=f"{effect} while its copy of a host package runs: {described(fault)}",
            advice='Move the host\'s packages to "peerDependencies".',
            place=("package.json", case.plugin.manifest_line("dependencies")),
        )
    # The host checks an event as it stores it, when its writer has left the stack.
    elif is_hosts and case.accused and (writing := next(filter(case.owns, turn.writings), None)):
        yield Problem(
            subject=effect,
            message=f"{effect} after it has written to the conversation: {described(fault)}",
            advice=f"Check that {case.host_name} accepts what this code writes.",
            place=case.place(writing),
        )


def _compare(baseline: Case | None, target: Case) -> Iterator[Problem]:
    if not (turn := turn_of(target.seen)):
        return
    before = turn_of(baseline.seen) if baseline else None
    yield from _survived(before, turn, target)
    if before and before.tool_ran and before.outcome == "finished" and not turn.tool_ran:
        for refusal in filter(target.owns, turn.refusals):
            yield Problem(
                subject=refusal.event,
                message=f'Its "{refusal.event}" listener turns down a harmless call that it used to allow.',
                advice=f"Check what it reads to decide on {target.host_name}.",
                place=target.place(refusal),
            )
    if turn.outcome == "no-model":
        yield Problem(
            subject=turn.outcome,
            severity="note",
            message="No turn was run with it, because the host's DeepSeek provider is off or has no key.",
            advice="Gate it in a profile that leaves that provider as it is.",
        )


def _survived(before: Turn | None, turn: Turn, target: Case) -> Iterator[Problem]:
    """What a listener threw and the host carried on from."""
    fatal = {essence(fault) for fault in (turn.error, turn.tool_error) if fault}
    # A baseline whose turn ended early may not have got as far as that listener.
    is_comparable = before is not None and before.outcome == "finished"
    known = {essence(fault) for fault in before.thrown} if before else set()
    for fault in filter(target.owns, turn.thrown):
        if essence(fault) not in fatal:
            yield Problem(
                subject=essence(fault),
                severity="error" if is_comparable and essence(fault) not in known else "note",
                message=f'Its "{fault.event}" listener throws, and the host carries on: {described(fault)}',
                advice=f"Adapt the listener to {target.host_name}. The rest of it does not run.",
                place=target.place(fault),
            )


RULE = Rule("turn-failed", "A turn with a tool call finishes", _inspect, _compare, stage=NAME)
