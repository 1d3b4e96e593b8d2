"""Resolve the uses of one half of a plugin against the target. Nothing here runs anything."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from dshrig.checks.api.catalogue import DEFINITION, EVENTS, MODULES, SLOTS, WORDS, Catalogue, Entry
from dshrig.checks.api.uses import Use, Uses
from dshrig.checks.api.ways import Way, Ways
from dshrig.checks.api.words import lost_words
from dshrig.checks.tripwires.fallback import Outcome, outcome
from dshrig.javascript.files import offered_name
from dshrig.javascript.program import Program
from dshrig.javascript.source import At, Source
from dshrig.javascript.syntax import (
    FUNCTIONS,
    arguments,
    enclosing,
    field_text,
    is_assigned,
    starts_in,
    text,
)
from dshrig.plugins.plugin import Plugin


class Loss(Struct, frozen=True, kw_only=True):
    """A use of something that the baseline has and the target lacks."""

    file: str
    line: int
    owner: str
    key: str
    entry: Entry
    outcome: Outcome
    way: Way
    is_guess: bool
    is_declared: bool
    in_browser: bool


class Resolution(Struct, frozen=True):
    losses: tuple[Loss, ...] = ()
    # How many uses it is known of whether the target has them, and the file and line of each other one.
    resolved: int = 0
    unresolved: tuple[tuple[str, int], ...] = ()
    # It uses something that only the target has, which may do the work that it skips elsewhere.
    is_adapted: bool = False


def package_of(plugin: Plugin) -> Path | None:
    copy = plugin.packages.get(plugin.folder.rstrip("/"))
    return copy.source.resolve() if copy else None


def resolve(plugin: Plugin, catalogue: Catalogue, in_browser: bool) -> Resolution:
    program, entries = _program(plugin, in_browser)
    uses = Uses(program, catalogue)
    try:
        if in_browser:
            for source in entries:
                uses.start_browser_half(source)
        else:
            uses.start_host_half(entries, {copy.name for copy in plugin.packages.values()})
        return _Resolver(uses, entries, catalogue.get(WORDS, {}), in_browser).resolution()
    except RecursionError:
        return Resolution(unresolved=tuple((source.file, 1) for source in entries))


def _program(plugin: Plugin, in_browser: bool) -> tuple[Program, list[Source]]:
    package = package_of(plugin)
    if not package or not plugin.manifest:
        program = Program.of_files({} if in_browser else plugin.files)
        return program, list(program.sources)
    program = Program(package, plugin.manifest)
    modules = [row.module for row in plugin.rows if row.module and program.is_own(row.module)]
    names = [offered_name(package, plugin.manifest, "./client")] if in_browser else modules
    return program, [*dict.fromkeys(source for name in names if name and (source := program.load(name)))]


class _Resolver:
    def __init__(self, uses: Uses, entries: list[Source], words: dict[str, Entry], in_browser: bool) -> None:
        self._values, self._entries, self._in_browser = uses.values, entries, in_browser
        self._words = words
        # An event that the host sends through a helper is known only as a word.
        self._uses = {
            use: uses.entry(use) or (words.get(use.key) if _is_new_event(use, words) else None)
            for use in uses.found()
        }
        self._added = [use for use, entry in self._uses.items() if entry and entry.state == "added"]
        # A helper may be given several things, and have this line for the one that has the member.
        served = {
            (use.at, use.key) for use, one in self._uses.items() if one and one.state in ("kept", "added")
        }
        self._gone: dict[tuple[str, str], dict[Use, Entry]] = defaultdict(dict)
        for use, entry in self._uses.items():
            if entry and entry.state in ("removed", "unsure") and (use.at, use.key) not in served:
                self._gone[use.owner, use.key][use] = entry
        self._outcomes = {
            use: self._outcome(use, entry) for group in self._gone.values() for use, entry in group.items()
        }

    def resolution(self) -> Resolution:
        sites: dict[tuple[At, str], bool] = defaultdict(bool)
        for use, entry in self._uses.items():
            # To write a field of its own on the host's object is to need nothing.
            if entry or not is_assigned(use.at.node):
                sites[use.at, use.key] |= bool(entry and entry.state != "unsure" and not use.is_guess)
        unresolved = sorted(
            (at.source.file, _line(at)) for (at, _), is_known in sites.items() if not is_known
        )
        losses = [loss for group in self._gone.values() for loss in self._losses(group)]
        losses += [] if self._added else self._lost_words()
        losses.sort(key=lambda loss: (loss.file, loss.line))
        return Resolution(tuple(losses), sum(sites.values()), tuple(unresolved), bool(self._added))

    def _lost_words(self) -> Iterator[Loss]:
        ways = Ways(self._values, self._entries, [], False)
        for at, word, line in lost_words(self._values.program.sources, self._words):
            yield Loss(
                file=at.source.file,
                line=line,
                owner=WORDS,
                key=word,
                entry=self._words[word],
                outcome=Outcome.SKIPS,
                way=ways.to(at),
                is_guess=False,
                is_declared=False,
                in_browser=self._in_browser,
            )

    def _losses(self, group: dict[Use, Entry]) -> Iterator[Loss]:
        owner = next(iter(group)).owner
        tests = [
            use
            for use, found in self._outcomes.items()
            if use in group or (use.owner == owner and found.is_served)
            if found is not Outcome.LOSES or _asks_type(use)
        ]
        # Data is also tested because it is optional, which shows no thought of another host.
        is_aware = any(
            use in group and (self._added or (_asks_type(use) and self._outcomes[use].is_served))
            for use in tests
        )
        is_wary = is_aware or any(use.owner == owner for use in self._added)
        # To wait in vain is a fault of its own, and what waits is to be mended with it.
        spared = [use for use in tests if not use.is_declared or self._outcomes[use].is_served]
        looks = [use.at for use in (*self._added, *spared) if not _is_import(use, self._uses[use])]
        ways = Ways(self._values, self._entries, looks, is_wary)
        # It puts the member back.
        is_filled = any(is_assigned(use.at.node) for use in group)
        for use, entry in group.items():
            yield Loss(
                file=use.at.source.file,
                line=_line(use.at),
                owner=use.owner,
                key=use.key,
                entry=entry,
                outcome=Outcome.FALLS_BACK if is_filled else self._outcomes[use],
                way=ways.to(use.at),
                is_guess=use.is_guess,
                is_declared=use.is_declared,
                in_browser=self._in_browser,
            )

    def _outcome(self, use: Use, entry: Entry) -> Outcome:
        function = enclosing(use.at.node, *FUNCTIONS)
        beside = [
            one for one in self._added if one.at.source is use.at.source and starts_in(one.at.node, function)
        ]
        if not use.is_declared:
            found = outcome(use.at.node, entry.successors)
            is_tried = use.owner == MODULES and enclosing(use.at.node, "try_statement").type != "program"
            return Outcome.FALLS_BACK if beside and (found is not Outcome.LOSES or is_tried) else found
        if use.owner.endswith(DEFINITION) and any(one.owner == use.owner for one in self._added):
            return Outcome.FALLS_BACK
        if _is_import(use, entry) or not self._is_waited_for(use):
            return Outcome.LOSES
        served = (one for one, found in self._uses.items() if found and found.state in ("kept", "added"))
        has_twin = use.owner == EVENTS and any(_shares_listener(use, one) for one in served)
        is_replaced = beside or has_twin or any(one.owner == use.owner for one in self._added)
        return Outcome.FALLS_BACK if is_replaced else Outcome.SKIPS

    def _is_waited_for(self, use: Use) -> bool:
        """Whether only a part waits for it, so that another part can serve the other host."""
        call = enclosing(use.at.node, "call_expression", *FUNCTIONS)
        return use.owner in (EVENTS, SLOTS) or text(call.child_by_field_name("function")).endswith(".inject")


def _is_new_event(use: Use, words: dict[str, Entry]) -> bool:
    return use.owner == EVENTS and use.key in words and words[use.key].state == "added"


def _shares_listener(use: Use, other: Use) -> bool:
    listeners = [[text(one) for one in arguments(each.at.node)[1:2]] for each in (use, other)]
    return other.owner == EVENTS and listeners[0] == listeners[1]


def _is_import(use: Use, entry: Entry | None) -> bool:
    return use.is_declared and entry is not None and entry.subject in ("module", "export")


def _asks_type(use: Use) -> bool:
    asking = (use.at.node, use.at.node.parent or use.at.node)
    return any(field_text(node, "operator") in ("typeof", "in") for node in asking)


def _line(at: At) -> int:
    """In a chain over several lines, the member's own."""
    return (at.field("property") or at).line
