from collections.abc import Iterator

from dshrig.checks.browser.browser_half import Half, running_half
from dshrig.checks.browser.result import NAME, SlotUse
from dshrig.checks.case import Case
from dshrig.checks.causes import Cause, Quote, Remedy
from dshrig.checks.rule import Problem, Rule, version
from dshrig.checks.wording import steady

_LISTED = 5


def _inspect(case: Case) -> Iterator[Problem]:
    if not (half := running_half(case)) or any(part.fault for part in half.parts):
        return
    for key, use in _given_up(half).items():
        yield Problem(
            subject=key,
            cause=Cause("rejected", slot=use.slot, error=Quote(use.error), in_browser=True),
            remedy=Remedy("change-entry"),
            place=half.place(use.frames),
        )


def _given_up(half: Half) -> dict[tuple[str, str], SlotUse]:
    """Rejected entries. A plugin may try one, and then another form of it or another slot."""
    taken = {name for key in _uses(half, "filled") for name in key if name}
    return {key: use for key, use in _uses(half, "rejected").items() if taken.isdisjoint(key)}


def _compare(baseline: Case | None, target: Case) -> Iterator[Problem]:
    if not (after := running_half(target)):
        return
    if baseline is None:
        # It may be the way round for another release.
        for use in _uses(after, "missing").values():
            yield Problem(
                subject=use.slot,
                severity="note",
                cause=Cause("waits", slot=use.slot, in_browser=True),
                remedy=Remedy("check-slot", host=version(target)),
                place=after.place(use.frames),
            )
    elif (before := running_half(baseline)) and not any(part.fault for part in after.parts):
        yield from _losses(before, after)
        yield from _unshadowed(before, after)
        yield from _lost_styles(before, after)
        yield from _unseen(before, after)


def _uses(half: Half, state: str) -> dict[tuple[str, str], SlotUse]:
    own = [use for use in half.visit.slots if use.state == state and half.wrote(use.frames)]
    return {(use.slot, steady(use.entry)): use for use in own}


def _losses(before: Half, after: Half) -> Iterator[Problem]:
    had, has = _uses(before, "filled"), _uses(after, "filled")
    given_up = _given_up(after)
    lost = [key for key in had if key not in has and key not in given_up]
    # As many new entries as lost ones: it has moved them to where this host wants them.
    if len(has.keys() - had.keys()) >= len(lost):
        return
    missing = {slot for slot, _ in _uses(after, "missing")}
    for key in lost:
        use = had[key]
        if use.slot in missing:
            cause = Cause("no-slot", slot=use.slot, name=use.entry, in_browser=True)
            remedy = Remedy("replace-slot", host=version(after.case))
        else:
            cause = Cause(
                "lost", slot=use.slot, name=use.entry, services=_new_waits(before, after), in_browser=True
            )
            remedy = Remedy("trace", host=version(before.case))
        yield Problem(
            subject=key,
            cause=cause,
            remedy=remedy,
            place=before.place(use.frames),
            is_certain=use.slot in missing,
        )


def _unshadowed(before: Half, after: Half) -> Iterator[Problem]:
    """An entry that took the place of one of the host's, and now only stands beside the others."""
    had, has = (
        {key: use for key, use in _uses(half, "filled").items() if any(not one.frames for one in use.rivals)}
        for half in (before, after)
    )
    for key in had.keys() & _uses(after, "filled").keys() - has.keys() if len(has) < len(had) else ():
        yield Problem(
            subject=(*key, "shadows"),
            cause=Cause("unshadowed", slot=had[key].slot, name=had[key].entry, in_browser=True),
            remedy=Remedy("shadow", host=version(after.case)),
            place=before.place(had[key].frames),
        )


def _lost_styles(before: Half, after: Half) -> Iterator[Problem]:
    old, new = (
        {one.name: one for one in half.visit.properties if half.wrote(one.frames)} for half in (before, after)
    )
    had, has = ({name for name, one in own.items() if one.state == "reaches"} for own in (old, new))
    lost = sorted(had & new.keys() - has)
    shadowed, unread = ([name for name in lost if new[name].state == one] for one in ("shadowed", "unread"))
    # It may set the names of both hosts.
    gained = len(has - had)
    # Hosts drop a few tokens along with what they styled, and the rest of a theme still works.
    is_gutted = not gained and 2 * len(unread) > len(had)
    for state, names, is_harm in (
        ("shadowed", shadowed, True),
        ("unread", unread if len(unread) > gained else [], is_gutted),
    ):
        if names:
            is_shadowed = state == "shadowed"
            yield Problem(
                subject=("style", state),
                severity="error" if is_harm else "note",
                cause=Cause(
                    "style-shadowed" if is_shadowed else "style-unread",
                    names=(*names[:_LISTED],),
                    more=len(names[_LISTED:]),
                    in_browser=True,
                ),
                remedy=Remedy("style-shadowed" if is_shadowed else "style-unread", host=version(after.case)),
                place=after.place(new[names[0]].frames),
            )


def _unseen(before: Half, after: Half) -> Iterator[Problem]:
    old, new = (
        {half.place(one.frames): one.state for one in half.visit.drawings if half.wrote(one.frames)}
        for half in (before, after)
    )
    had, has = ({place for place, state in own.items() if state == "shown"} for own in (old, new))
    lost = had & new.keys() - has
    # It may draw elsewhere on this host, or use a slot.
    gained = len(has - had) + len(_uses(after, "filled").keys() - _uses(before, "filled").keys())
    for place in sorted(lost) if len(lost) > gained else ():
        yield Problem(
            subject=("drawing", place),
            severity="error" if new[place] == "spoken" else "note",
            cause=Cause("unseen", what=new[place], in_browser=True),
            remedy=Remedy("draw-elsewhere", host=version(after.case)),
            place=place,
        )


def _new_waits(before: Half, after: Half) -> tuple[str, ...]:
    old, new = ({name for part in half.parts for name in part.waiting_for} for half in (before, after))
    return tuple(sorted(new - old))


RULE = Rule(
    "browser-slot",
    "What it put in the web UI's slots and styles is still there",
    _inspect,
    _compare,
    stage=NAME,
)
