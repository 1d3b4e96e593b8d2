"""Events, the shapes of a turn, and the services, modules and slots of the web UI."""

import re
from collections.abc import Collection, Iterator

from dshrig.diff.compare_packages import unshipped_with_dependencies
from dshrig.diff.model import Action, Change, Gap, Subject
from dshrig.diff.successors import successors
from dshrig.diff.surface import Live, Shapes, Surface
from dshrig.javascript.packages import split_specifier

_KIND = re.compile(r"<[^<>]*>$")


def compare_events(old: Surface, new: Surface) -> Iterator[Change]:
    """One that the other host's code still names may only be sent in another way."""

    def only_in(having: Surface, lacking: Surface) -> set[str]:
        left_out = unshipped_with_dependencies(lacking, having)
        shipped = (package for name, package in having.packages.items() if name not in left_out)
        return {event for package in shipped for event in package.events} - lacking.names

    if not (old.is_partial or new.is_partial):
        yield from _differences("event", only_in(old, new), only_in(new, old))


def compare_live(before: tuple[Surface, Live], after: tuple[Surface, Live]) -> Iterator[Change | Gap]:
    (old_surface, old), (new_surface, new) = before, after
    if isinstance(old.turn, Shapes) and isinstance(new.turn, Shapes):
        yield from compare_shapes("shape", old.turn, new.turn)
    if isinstance(old.page, Shapes) and isinstance(new.page, Shapes):
        yield from compare_shapes("browser-member", old.page, new.page)
        yield from compare_page((old_surface, old.page), (new_surface, new.page))
    for live in (old, new):
        parts = (("the shapes of a turn", live.turn), ("browser services, modules and slots", live.page))
        yield from (Gap(name, reason) for name, reason in parts if isinstance(reason, str))


def compare_shapes(subject: Subject, old: Shapes, new: Shapes) -> Iterator[Change]:
    """Only owners that both hosts showed are looked into."""
    both = old.owners.keys() & new.owners.keys()
    for owner in both - old.open - new.open:
        if not owner.startswith("on("):
            before, after = (side.owners[owner].keys() - {"[]", "()"} for side in (old, new))
            # Where one host had an empty table, the other's keys are content.
            yield from _differences(subject, before, after, owner) if before and after else ()
    if subject == "shape":
        kinds = [{one for one in side.owners if _KIND.search(one) and "." not in one} for side in (old, new)]
        yield from _differences(subject, kinds[0], kinds[1], detail="in a plain turn")


def compare_page(before: tuple[Surface, Shapes], after: tuple[Surface, Shapes]) -> Iterator[Change | Gap]:
    (old_surface, old), (new_surface, new) = before, after
    yield from _differences("browser-service", old.services, new.services)
    # A slot that the code still names may be declared on a page that was not opened.
    gone, added = old.slots - new.slots - new_surface.names, new.slots - old.slots - old_surface.names
    yield from _differences("slot", gone, added)
    left_out = unshipped_with_dependencies(new_surface, old_surface)
    for change in _differences("browser-module", old.modules, new.modules):
        if split_specifier(change.name)[0] in left_out:
            yield Gap(change.name, f"{new_surface.label} leaves it out, though the release needs it.")
        else:
            yield change
    for module in old.modules.keys() & new.modules.keys():
        yield from _differences("browser-export", old.modules[module], new.modules[module], module)


def _differences(
    subject: Subject, old: Collection[str], new: Collection[str], owner: str = "", detail: str = ""
) -> Iterator[Change]:
    gone, added = {*old} - {*new}, {*new} - {*old}
    prefix = f"{owner}." if owner else ""
    sides: tuple[tuple[Action, set[str]], ...] = (("removed", gone), ("added", added))
    for action, names in sides:
        for name in names:
            alike = successors(name, added) if action == "removed" else ()
            yield Change(
                subject=subject,
                action=action,
                name=prefix + name,
                detail=detail,
                owner=owner,
                member=name if owner else "",
                private=name.startswith("_") or "._" in owner,
                successors=tuple(prefix + other for other in alike),
            )
