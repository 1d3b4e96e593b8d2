from collections.abc import Iterator

from dshrig.checks.browser.browser_half import Half, running_half
from dshrig.checks.browser.result import NAME, SlotUse
from dshrig.checks.case import Case
from dshrig.checks.rule import Problem, Rule
from dshrig.checks.wording import quoted, steady


def _compare(baseline: Case | None, target: Case) -> Iterator[Problem]:
    if not (after := running_half(target)):
        return
    if baseline is None:
        # It may be the way round for another release.
        for use in _uses(after, "missing").values():
            yield Problem(
                subject=use.slot,
                severity="note",
                message=f'It waits for the slot "{use.slot}", which the web UI does not have.',
                advice=f"If that part is meant for {target.host_name}, move it to a slot that is there.",
                place=after.place(use.frames),
            )
    elif (before := running_half(baseline)) and not any(part.fault for part in after.parts):
        yield from _losses(before, after)


def _uses(half: Half, state: str) -> dict[tuple[str, str], SlotUse]:
    own = [use for use in half.visit.slots if use.state == state and half.wrote(use.frames)]
    return {(use.slot, steady(use.entry)): use for use in own}


def _losses(before: Half, after: Half) -> Iterator[Problem]:
    had, has = _uses(before, "filled"), _uses(after, "filled")
    lost = [key for key in had if key not in has]
    # As many new entries as lost ones: it has moved them to where this host wants them.
    if len(has.keys() - had.keys()) >= len(lost):
        return
    missing = {slot for slot, _ in _uses(after, "missing")}
    for key in lost:
        use = had[key]
        entry = f'Its entry "{use.entry}"' if use.entry else "Its entry"
        if use.slot in missing:
            message = f'{entry} never shows: the web UI no longer has the slot "{use.slot}".'
            advice = f"Move it to a slot that {after.case.host_name} declares."
        else:
            message = f'{entry} in the slot "{use.slot}" is gone.{_new_waits(before, after)}'
            advice = f"This line registered it on {before.case.host_name}. Find what stops it now."
        yield Problem(subject=key, message=message, advice=advice, place=before.place(use.frames))


def _new_waits(before: Half, after: Half) -> str:
    old, new = ({name for part in half.parts for name in part.waiting_for} for half in (before, after))
    return f" A part of its browser half now waits for {quoted(sorted(new - old))}." if new - old else ""


RULE = Rule("browser-slot", "What it put in the web UI's slots is still there", compare=_compare, stage=NAME)
