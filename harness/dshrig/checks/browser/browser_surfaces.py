"""The slot entries and commands of a plugin's browser half, and whether the visit got to use each."""

from collections.abc import Iterable

from dshrig.checks.browser.browser_half import Half, half_of
from dshrig.checks.browser.result import Offer
from dshrig.checks.case import Case
from dshrig.checks.causes import quote
from dshrig.checks.surface import Surface

_KINDS = {"slot": "slot", "command": "browser command"}


def surfaces(case: Case) -> Iterable[Surface]:
    if not (half := half_of(case)):
        return []
    found = {(one.kind, one.name): _surface(half, one) for one in half.offers}
    for use in half.visit.slots:
        if half.wrote(use.frames) and use.state != "rejected":
            name = f"{use.slot}: {use.entry}" if use.entry else use.slot
            unused = "no-ui" if half.visit.failure else "no-slot" if use.state == "missing" else "cut-short"
            found.setdefault(("slot", name), Surface("slot", name, unused))
    return sorted(found.values(), key=lambda one: (one.kind, one.name))


def _surface(half: Half, offer: Offer) -> Surface:
    for error in half.visit.errors if offer.unused else ():
        if error.frames == offer.frames and error.slot == offer.name.partition(": ")[0]:
            return Surface(_KINDS[offer.kind], offer.name, "throws", str(quote(error.fault)))
    return Surface(_KINDS[offer.kind], offer.name, offer.unused)
