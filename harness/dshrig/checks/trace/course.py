"""The course that one half of a plugin took in one trial, and what its sites are."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property

from tree_sitter import Node, Parser

from dshrig.checks.browser.result import NAME as BROWSER
from dshrig.checks.case import Case, Place
from dshrig.checks.trace.result import NAME, Sighting, Traced
from dshrig.checks.trace.scripts import Script, scripts_of
from dshrig.checks.trace.sites import CLOSE, OPEN, Site
from dshrig.checks.tripwires.fallback import LOGS, Outcome, is_import, outcome
from dshrig.javascript.modules import JAVASCRIPT
from dshrig.javascript.syntax import enclosing, field, field_text, key_node, parts, text, unwrapped

HOLLOW = frozenset({"nothing", "empty", "absent", "unrooted"})
# The language's own functions that only work something out.
_PURE = frozenset(
    """Array Boolean Date JSON Math Number Object Promise Reflect String at basename catch concat dirname
    endsWith entries every filter finally find findIndex findLast findLastIndex flat flatMap forEach get has
    includes indexOf join keys lastIndexOf map match normalize padEnd padStart parseFloat parseInt pop reduce
    relative replace replaceAll resolve reverse shift slice some sort split startsWith substring test then
    toFixed toLowerCase toReversed toSorted toString toUpperCase trim trimEnd trimStart values""".split()  # noqa: SIM905
)
_QUERIES = frozenset({"querySelector", "querySelectorAll", "closest", "matches"})
_HOSTS = frozenset({"ctx", "context", "document"})
_INSERTED = re.compile(f"{re.escape(OPEN)}.*?{re.escape(CLOSE)}")


@dataclass(frozen=True)
class Spot:
    path: str
    site: Site

    def lies_in(self, other: "Spot") -> bool:
        return self.path == other.path and other.site.start <= self.site.start < other.site.end


class Code:
    """What a plugin's scripts say of its names."""

    def __init__(self, scripts: list[Script]) -> None:
        self.scripts = {script.path: script for script in scripts}
        self._root_of = cache(lambda path: Parser(JAVASCRIPT).parse(self.written[path].encode()).root_node)

    @cached_property
    def written(self) -> dict[str, str]:
        return {path: _INSERTED.sub("", script.code) for path, script in self.scripts.items()}

    def quote(self, spot: Spot) -> str:
        return " ".join(self.written[spot.path].encode()[spot.site.start : spot.site.end].decode().split())

    def outcome(self, spot: Spot) -> Outcome:
        """What its syntax says of the case that the value, the module or the function called is missing."""
        node = self._node(spot)
        found = outcome(node.child_by_field_name("function") or node)
        return min(found, outcome(node)) if is_import(node) else found

    def record(self, spot: Spot) -> dict[str, str]:
        """Where it is an object that is written out: each key, and the last name in its value."""
        node = self._node(spot)
        values = {text(key_node(one) or one): field(one, "value") or one for one in parts(node)}
        names = {key: text(field(value, "property") or value) for key, value in values.items()}
        return names if node.type == "object" else {}

    def work_behind(self, test: Spot) -> list[Spot]:
        """The stores, results and calls for effect that an `if` holds back until this test matches."""
        node = self._node(test)
        statement = enclosing(node, "statement", "declaration")
        if not (node.parent and statement.parent and (branch := field(statement, "consequence"))):
            return []
        is_guard = field_text(node.parent, "operator").startswith("!")
        start, end = (statement.end_byte, statement.parent.end_byte) if is_guard else branch.byte_range
        return [
            Spot(test.path, one)
            for one in self.scripts[test.path].sites
            if start <= one.start < end
            if one.kind in ("store", "give") or (one.kind == "call" and one.is_idle)
        ]

    def _node(self, spot: Spot) -> Node:
        root = self._root_of(spot.path)
        return unwrapped(root.named_descendant_for_byte_range(spot.site.start, spot.site.end) or root)

    def _has(self, pattern: str) -> bool:
        return any(re.search(pattern, code) for code in self.written.values())

    def assigns(self, key: str) -> bool:
        return self._has(rf"\.{re.escape(key)}\s*(\?\?|\|\|)?=(?!=)")

    def builds(self, keys: Iterable[str]) -> bool:
        """Whether its own objects have all of these keys."""
        return all(
            self.assigns(key) or self._has(rf"[{{,]\s*[\"']?{re.escape(key)}[\"']?\s*[:,}}]") for key in keys
        )

    def coins(self, word: str) -> bool:
        """Whether it makes this word itself, and so may be testing its own."""
        literal = rf"\s*[\"'`]{re.escape(word)}[\"'`]"
        # The host's events have a slash, and a helper of its own may be told which one to look for.
        callees = (
            name
            for code in (() if "/" in word else self.written.values())
            for name in re.findall(rf"(?<![.\w$])([\w$]+)\((?:[^()]{{0,200}},)?{literal}", code)
        )
        is_given = any(self._has(rf"function {re.escape(name)}\(") for name in set(callees))
        return is_given or self._has(rf"(?<![=!])(?:[:=?]|return){literal}")

    def is_log(self, spot: Spot) -> bool:
        return any(spot.lies_in(one) for one in self._logs)

    @cached_property
    def _logs(self) -> list[Spot]:
        calls = (
            Spot(path, one) for path in self.scripts for one in self.scripts[path].sites if one.kind == "call"
        )
        return [call for call in calls if call.site.is_idle and any(map(LOGS.fullmatch, call.site.names))]

    def is_pure(self, call: Site) -> bool:
        is_lookup = call.names[-1] == "get" and not _HOSTS.isdisjoint(call.names)
        return not is_lookup and (
            call.names[-1] in _PURE or (call.names[0] in _PURE and call.names[0].istitle())
        )

    def is_foreign(self, call: Site) -> bool:
        """Whether what it calls last is neither the language's nor the plugin's."""
        name = re.escape(call.names[-1])
        definition = rf"(?<![\w$.]){name}(\s*[=:](?!=)|\s*\([^()]*\)\s*\{{)|function\W+{name}\b"
        is_own = _HOSTS.isdisjoint(call.names) and (not name or self._has(definition))
        return not is_own and not self.is_pure(call)


class Course:
    def __init__(self, steps: list[tuple[Spot, Sighting]]) -> None:
        self.steps = steps
        self.seen: dict[Spot, list[Sighting]] = {}
        for spot, sighting in steps:
            self.seen.setdefault(spot, []).append(sighting)

    def sorts(self, spot: Spot) -> set[str]:
        return {one.saw for one in self.seen.get(spot, ())}

    def matches(self, spot: Spot) -> set[str]:
        return {one.word for one in self.seen.get(spot, ()) if one.saw == "match"}

    def has_shown(self, test: Spot, code: Code) -> bool:
        """Whether it matched, and a further test did not keep all the work behind it from running."""
        work = code.work_behind(test) if self.matches(test) else None
        return work is not None and (not work or any(one in self.seen for one in work))


def course_of(case: Case, stage: str) -> Course | None:
    if not (found := case.seen.stage(stage, Traced)):
        return None
    own = {script.path: script.sites for script in scripts_of(case.plugin)}
    paths = found.trace.files
    steps = [
        (Spot(paths[one.file], own[paths[one.file]][one.site]), one)
        for one in found.trace.sightings
        if paths[one.file] in own
    ]
    # An element that a neighbour has put in the page is not the host's.
    return Course(
        [
            (spot, one)
            for spot, one in steps
            if one.name or case.boot.author(one.frames) in (None, case.plugin)
        ]
    )


def _halves(case: Case) -> Iterable[Course]:
    return filter(None, (course_of(case, NAME), course_of(case, BROWSER)))


def lines_that_got(case: Case) -> set[Place]:
    """Where a test of either half showed what it is for, or a query of the page found something."""
    code = Code(scripts_of(case.plugin))
    return {
        (case.plugin.own_file(spot.path), spot.site.line)
        for course in _halves(case)
        for spot, sighting in course.steps
        if (sighting.saw == "match" and course.has_shown(spot, code))
        or (not _QUERIES.isdisjoint(spot.site.names) and sighting.saw not in HOLLOW)
    }


def lines_that_ran(case: Case) -> set[Place]:
    return {
        (case.plugin.own_file(spot.path), spot.site.line) for course in _halves(case) for spot in course.seen
    }
