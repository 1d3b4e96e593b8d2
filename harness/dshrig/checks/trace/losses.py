"""What a plugin got on the baseline and not on the target, and whether work is left undone for it.

docs/checks.md states the rule.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from dshrig.checks.trace.course import HOLLOW, Code, Course, Spot
from dshrig.checks.trace.result import Sighting
from dshrig.checks.trace.sites import FORM
from dshrig.checks.tripwires.fallback import Outcome
from dshrig.checks.wording import DEFECT, NO_NETWORK, steady

# How many first times after a take count as following from it, and how many lines below it.
_NEXT_STEPS = 10
_NEXT_LINES = 30
_NAMES_IT = re.compile(r"""["'`]|exists""")
_COPY = re.compile(r"([\w$]+|\{[\w$, ]+\}) ?= ?([\w$]+)\??\.[\w$?.]+")
# To have none of it any more is no loss.
_TROUBLE = re.compile(r"(^e|E)rrors?$|^err$|(^w|W)arnings?$")
_ABOUT_AN_ERROR = ("message", "stack", "name", "code", "length")


@dataclass(frozen=True)
class Loss:
    # `absent`, `nothing`, `retyped`, `unmatched` or `swallowed`. `spare` where a sibling may do its work.
    kind: str
    spot: Spot
    # What it came to on each host.
    old: Sighting
    new: Sighting
    # The first work that is no longer done. None where the missing value itself is handed on.
    undone: Spot | None
    # The host's own form has changed, which no timing and no neighbour brings about.
    is_certain: bool


class Comparison:
    def __init__(self, code: Code, before: Course, after: Course) -> None:
        self._code, self._before, self._after = code, before, after

    def losses(self) -> Iterator[Loss]:
        explained, has_lost = set[Spot](), False
        for kind, spot, old, new, index in sorted(
            [*self._untaken(), *self._swallowed()], key=lambda one: one[-1]
        ):
            # After one loss the plugin does less, and so meets less of what was only sometimes there.
            was_rare = bool(self._before.sorts(spot) & {"absent", "nothing", "other"}) and kind != "swallowed"
            # An empty value travels through the plugin's own code, and is lost anew at each stop.
            is_echo = (spot in explained and kind != "absent") or (has_lost and was_rare and not new.moved)
            if is_echo or self._code.is_log(spot):
                continue
            following = self._following(spot, index)
            explained.update(following)
            undone = [one for one in following if self._is_undone(one)]
            if self._leaves_undone(kind, spot, undone) and not self._falls_back(spot, new, undone):
                if kind == "unmatched" and self._is_spare(spot, old.word, undone):
                    yield Loss("spare", spot, old, new, undone[0], is_certain=False)
                    continue
                has_lost = True
                is_service = spot.site.names[:2] == ("ctx", new.word)
                is_certain = (kind == "absent" and not was_rare and not is_service) or bool(
                    new.name and DEFECT.search(new.word)
                )
                yield Loss(
                    kind,
                    spot,
                    old,
                    new,
                    spot if spot.site.guards_call else next(iter(undone), None),
                    is_certain,
                )

    def _leaves_undone(self, kind: str, spot: Spot, undone: list[Spot]) -> bool:
        if kind == "swallowed":
            return spot.site.kind != "call" or not self._code.outcome(spot).is_served
        if undone or kind == "retyped":
            return bool(undone)
        if spot.site.guards_call:
            return spot.site.is_idle or not self._code.outcome(spot).is_served
        return spot.site.kind in ("read", "bind") and self._code.outcome(spot) is Outcome.LOSES

    def _untaken(self) -> Iterator[tuple[str, Spot, Sighting, Sighting, int]]:
        told = set[Spot]()
        for index, (spot, old) in enumerate(self._before.steps):
            if spot not in told and spot in self._after.seen and (found := self._change(spot, old)):
                told.add(spot)
                yield found[0], spot, old, found[1], index

    def _change(self, spot: Spot, old: Sighting) -> tuple[str, Sighting] | None:
        site, seen, sorts = spot.site, self._after.seen[spot], self._after.sorts(spot)
        if old.saw == "match":
            is_gone = old.word not in self._after.matches(spot) and FORM.search(self._code.quote(spot))
            return ("unmatched", seen[0]) if is_gone and not self._code.coins(old.word) else None
        if (
            old.saw in HOLLOW
            or _TROUBLE.search("".join(site.names[-1:]))
            or site.kind not in ("read", "bind", "call")
            or sorts & self._before.sorts(spot) - HOLLOW
        ):
            return None
        if sorts <= HOLLOW and (absent := next((one for one in seen if one.saw == "absent"), None)):
            is_own = (
                self._code.builds([absent.word, *absent.holds])
                if absent.is_data
                else self._code.assigns(absent.word)
            )
            return None if is_own else ("absent", absent)
        if site.kind == "call" and (site.is_idle or old.saw == "made" or not self._code.is_foreign(site)):
            return None
        # What a test of anything but a written-out name comes to depends on the host's content.
        if site.kind == "call" and old.saw == "boolean" and not _NAMES_IT.search(self._code.quote(spot)):
            return None
        if sorts - HOLLOW - {"made"}:
            # A component is either, and is used alike.
            is_alike = sorts | {old.saw} <= {"function", "object"}
            return None if is_alike else ("retyped", next(one for one in seen if one.saw not in HOLLOW))
        return ("nothing", seen[0]) if site.kind != "read" and sorts <= {"nothing", "empty"} else None

    def _swallowed(self) -> Iterator[tuple[str, Spot, Sighting, Sighting, int]]:
        """For a new error, the call under the `try` that it cuts off."""
        for catch, new in self._after.steps:
            known = {steady(one.word) for one in self._before.seen.get(catch, ())}
            if new.saw != "error" or steady(new.word) in known or NO_NETWORK.search(new.word):
                continue
            lines = {frame.line for frame in new.frames if frame.path == catch.path}
            cut_off = [
                (spot, old, index)
                for index, (spot, old) in enumerate(self._before.steps)
                if spot.site.kind != "test" and self._is_cut_off(spot, catch)
            ]
            if cut_off:
                spot, old, index = max(
                    cut_off, key=lambda one: (one[0].site.line in lines, one[0].site.kind == "call")
                )
                yield "swallowed", spot, old, new, index

    def _is_cut_off(self, spot: Spot, catch: Spot) -> bool:
        # A promise is made all the same, and fails later.
        is_promise = spot.site.kind == "call" and catch.lies_in(spot) and spot.site.end == catch.site.end
        return (
            catch not in self._before.seen
            if is_promise
            else spot.lies_in(catch) and spot not in self._after.seen
        )

    def _following(self, spot: Spot, index: int) -> list[Spot]:
        steps = [one for one, _ in self._before.steps[index + 1 :]]
        return [*steps[:_NEXT_STEPS], *(one for one in steps[_NEXT_STEPS:] if _is_below(one, spot))]

    def _is_work(self, spot: Spot, course: Course) -> bool:
        site = spot.site
        if site.kind == "give":
            is_work = bool(course.sorts(spot) - HOLLOW)
        else:
            is_work = site.kind == "store" or (
                site.kind == "call" and not (site.is_recursive or self._code.is_pure(site))
            )
        return is_work and not self._code.is_log(spot)

    def _is_undone(self, spot: Spot) -> bool:
        sorts = self._after.sorts(spot)
        is_hollowed = (
            (spot.site.kind != "call" or spot.site.guards_call)
            and sorts <= HOLLOW
            and bool(self._before.sorts(spot) - HOLLOW)
        )
        return (not sorts or is_hollowed) and self._is_work(spot, self._before)

    @cached_property
    def _gained(self) -> set[Spot]:
        """What it takes on the target alone."""
        return {
            spot
            for spot, new in self._after.steps
            if self._is_gained(spot, new) and not self._code.is_log(spot)
        }

    def _is_gained(self, spot: Spot, new: Sighting) -> bool:
        site = spot.site
        if site.kind == "test":
            return new.saw == "match" and new.word not in self._before.matches(spot)
        if site.kind == "call" and site.is_idle:
            return spot not in self._before.seen and self._code.is_foreign(site)
        if site.kind == "catch" or new.saw in HOLLOW or self._before.sorts(spot) - HOLLOW:
            return False
        if site.kind == "call":
            return self._code.is_foreign(site)
        return site.names[-1] not in _ABOUT_AN_ERROR if site.kind in ("read", "bind") else not site.is_idle

    def _copies(self, spot: Spot) -> set[tuple[str, str]]:
        """The variables that it fills with an object's fields, each with that object."""
        copy = spot.site.kind == "store" and _COPY.fullmatch(self._code.quote(spot))
        return {(name, copy[2]) for name in re.findall(r"[\w$]+", copy[1])} if copy else set()

    def _falls_back(self, spot: Spot, new: Sighting, undone: list[Spot]) -> bool:
        """Whether it takes something else right there, or comes to the same work from elsewhere."""
        others = (one for one in self._after.seen if _is_below(one, spot) and not self._is_undone(one))
        copied = set().union(*map(self._copies, others))
        lost = [self._copies(one) for one in undone if one.site.kind != "give"]
        if new.saw == "other" and lost and all(one and one <= copied for one in lost):
            return True
        index = next(index for index, (_, one) in enumerate(self._after.steps) if one is new)
        near = {one for one, _ in self._after.steps[max(index - _NEXT_STEPS // 2, 0) : index + _NEXT_STEPS]}
        owners = {one.site.names[0] for one in (spot, *undone) if one.site.kind in ("read", "call")}
        for one in self._gained:
            # A call for its effect may only tell the user that there is nothing.
            takes = one.site.kind != "call" or not one.site.is_idle or one.site.names[0] in owners
            if takes and (one in near or _is_below(one, spot) or _is_below(spot, one)):
                return True
        fresh = [
            one
            for one in self._after.seen
            if one not in self._before.seen and self._is_work(one, self._after)
        ]
        if any(self._is_other_way(one, lost) for one in fresh for lost in undone):
            return True
        names = {one.site.names[-1:] for one in fresh} - {()}
        return bool(self._gained) and any(one.site.names[-1:] in names for one in undone)

    def _is_spare(self, spot: Spot, word: str, undone: list[Spot]) -> bool:
        """Whether its branch only gave a record that the function still gives for a kindred entry."""
        siblings = [one for one in self._after.seen if _share_function(one, spot)]
        family, slash, _ = word.partition("/")
        if not any(match.startswith(family + "/") for one in siblings for match in self._after.matches(one)):
            return False
        given = [self._code.record(one) for one in siblings if one.site.kind == "give"]
        lost = [self._code.record(one) for one in undone if _share_function(one, spot)]
        return bool(slash and lost) and all(one and one in given for one in lost)

    def _is_other_way(self, new: Spot, old: Spot) -> bool:
        """As in `a.open ? a.open(id) : b.show(id)`, where neither call gives anything."""
        is_beside = _is_below(new, old) and new.site.line == old.site.line
        if not (is_beside and new.site.kind == old.site.kind == "call" and self._code.is_foreign(new.site)):
            return False
        given = self._code.quote(old).rpartition(old.site.names[-1] or "(")[2]
        return bool(given) and self._code.quote(new).endswith(new.site.names[-1] + given)


def _share_function(one: Spot, other: Spot) -> bool:
    return (one.path, one.site.function) == (other.path, other.site.function)


def _is_below(one: Spot, other: Spot) -> bool:
    return _share_function(one, other) and 0 <= one.site.line - other.site.line <= _NEXT_LINES
