"""What has taken the place of a thing that the target lacks, on the evidence of the two hosts' own code.

Names only suggest candidates. One is the heir if it takes the same parameters, and either its definition is
all but the same or the host's own callers went over to it with nothing else changed.
"""

import difflib
import itertools
import math
import re
import textwrap
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import NamedTuple

from tree_sitter import Node

from dshrig.diff.model import Change
from dshrig.diff.successors import successors, words_of
from dshrig.fix.host_code import HostCode, Thing
from dshrig.hosts.host import Host
from dshrig.javascript.syntax import (
    CLASSES,
    FUNCTIONS,
    arguments,
    field_text,
    has_token,
    parameters,
    parts,
    text,
)

_TOKEN = re.compile(r"""/\*.*?\*/|//[^\n]*|("(?:\\.|[^"\\\n])*"|[\w$]+|[^\s,;])""", re.DOTALL)
# The share of their tokens that two passages must have in common. Less will do where the name is kept.
_ALIKE, _ALIKE_IF_MOVED = 0.85, 0.6
# A shorter definition, such as `z.number()`, says nothing of what it defines.
_MIN_TOKENS = 24
# How many tokens on each side of a use are compared.
_REACH = 10
_MIN_FAMILY = 5
_MAX_FORM = 200


@dataclass(frozen=True)
class Heir:
    thing: Thing
    # The options whose default has changed, each with its old one.
    defaults: dict[str, str] = field(default_factory=dict)


class _Use(NamedTuple):
    # Tokens: the arguments, where it is a call, and what comes before and after.
    given: list[str]
    around: list[str]


class Heirs:
    def __init__(self, baseline: Host, target: Host, changes: Callable[[bool], list[Change]]) -> None:
        """`changes` gives those of the host, or with True those of its page too."""
        self.old, self.new, self._changes = HostCode(baseline), HostCode(target), cache(changes)
        self.of, self._proof, self._exports_lost = (
            cache(self._find),
            cache(self._prove),
            cache(self._read_exports_lost),
        )

    def _find(self, gone: Thing) -> Heir | None:
        heir = self._proof(gone) or self._by_family(gone)
        old, new = self.old.definition(gone), heir and self.new.definition(heir)
        if not (heir and old and new):
            return None
        before, after = _options(old), _options(new)
        changed = {key: value for key, value in before.items() if value != after.get(key)}
        return Heir(heir, changed) if all(value.isdigit() for value in changed.values()) else None

    def is_lost(self, export: Thing) -> bool:
        return export.name in self._exports_lost(export.owner, export.in_browser)

    def forms(self, gone: Thing) -> tuple[str, str]:
        """How each host defines it, as far as that is known."""
        heir = self.of(gone)
        if not (old := self.old.definition(gone)) or (not heir and self.new.definition(gone)):
            return "", ""
        new = heir and self.new.definition(heir.thing)
        if not (heir and new):
            return _signature(gone, old), ""
        is_moved = gone.kind == "export" and heir.thing.owner != gone.owner
        return _signature(gone, old), _signature(heir.thing, new) + f" from '{heir.thing.owner}'" * is_moved

    def _prove(self, gone: Thing) -> Thing | None:
        if not (old := self.old.definition(gone)) or (gone.kind == "member" and self.new.definition(gone)):
            return None
        found = {one: self.new.definition(one) for one in self._candidates(gone)}
        fitting = {one: new for one, new in found.items() if new and _fits(gone, old, new)}
        same = [one for one, new in fitting.items() if _is_same_definition(gone, old, one, new)]
        if len(same) == 1:
            return same[0]
        if not fitting:
            return None
        ours = _uses(self.old, gone)
        theirs = {one: _uses(self.new, one) for one in found if ours}
        votes = Counter(filter(None, (_closest(use, theirs) for use in ours)))
        for heir, count in votes.most_common(1):
            # A function's callers may well be rewritten. A bare name means only what its uses make of it.
            needed = 1 + (heir.name != gone.name and heir.owner != gone.owner)
            needed = needed if old.type in FUNCTIONS else max(2, math.ceil(len(ours) * 2 / 3))
            if heir in fitting and count >= needed and count > votes.total() * 2 / 3:
                return heir
        return None

    def _by_family(self, gone: Thing) -> Thing | None:
        """Where many exports of a module provably got one new ending, so did those that nothing uses."""
        stem, old = _stem(gone.name), self.old.definition(gone)
        if gone.kind != "export" or stem == gone.name or not old:
            return None
        kin = [
            replace(gone, name=one)
            for one in self._exports_lost(gone.owner, gone.in_browser)
            if _stem(one) != one
        ]
        heirs = ((_stem(one.name), self._proof(one)) for one in sorted(kin, key=lambda one: one.name))
        proven = (heir.name.removeprefix(start) for start, heir in heirs if heir)
        endings = Counter(itertools.islice(proven, 2 * _MIN_FAMILY))
        for ending, count in endings.most_common(1):
            heir = replace(gone, name=stem + ending)
            new = self.new.definition(heir)
            if count >= max(_MIN_FAMILY, endings.total() * _ALIKE) and new and _fits(gone, old, new):
                return heir
        return None

    def _read_exports_lost(self, module: str, in_browser: bool) -> set[str]:
        lost = (one for one in self._changes(in_browser) if one.kind.endswith("export-removed"))
        return {one.member or one.name for one in lost if module in (one.module, one.owner)}

    def _candidates(self, gone: Thing) -> Iterator[Thing]:
        def added(subject: str, owner: str = "") -> list[str]:
            return [
                one.member or one.name
                for one in self._changes(gone.in_browser)
                if (one.action, one.subject) == ("added", subject) and owner in ("", one.owner, one.module)
            ]

        side = "browser-" * gone.in_browser
        names: list[str] = []
        match gone.kind:
            case "export":
                names = added(f"{side}export", gone.owner)
                for one in self._changes(gone.in_browser):
                    is_whole = one.subject in ("package", "module") and f"{gone.owner}/".startswith(
                        f"{one.name}/"
                    )
                    if is_whole or (one.module, one.name) == (gone.owner, gone.name):
                        yield from (
                            replace(gone, owner=home)
                            for home in one.moved_to
                            if home.endswith("/client") == gone.in_browser
                        )
            case "member":
                had = {field_text(one, "name") for one in self.old.methods(gone.owner, gone.in_browser)}
                for owner in (gone.owner, *added(f"{side}service") * gone.owner[:1].islower()):
                    for name in {field_text(one, "name") for one in self.new.methods(owner, gone.in_browser)}:
                        if words_of(name) & words_of(gone.name) and not (owner == gone.owner and name in had):
                            yield replace(gone, owner=owner, name=name)
            case "service":
                yield from (replace(gone, name=name) for name in added(f"{side}service"))
            case "config-key":
                names = [name.rpartition(".")[2] for name in added("config-key")]
            case "slot":
                names = added("slot")
            case "event":
                names = self._new_events
        yield from (replace(gone, name=name) for name in successors(gone.name, names, most=8))

    @cached_property
    def _new_events(self) -> list[str]:
        """Also those that are sent in a way which the diff does not see."""
        old, new = (
            {name.decode() for one in code.scripts for name in re.findall(rb'"([a-z-]+/[a-z/-]+)"', one.code)}
            for code in (self.old, self.new)
        )
        return sorted(new - old)


def _stem(name: str) -> str:
    return re.sub(r"\d+(x\d+)?$", "", name)


def _tokens(code: str, thing: Thing) -> list[str]:
    return ["@" if one.strip('"') == thing.name else one for one in _TOKEN.findall(code) if one]


def _likeness(old: Sequence[str], new: Sequence[str]) -> float:
    matcher = difflib.SequenceMatcher(None, old, new, autojunk=False)
    return matcher.ratio() if matcher.quick_ratio() >= _ALIKE_IF_MOVED else 0


def _is_same_definition(gone: Thing, old: Node, heir: Thing, new: Node) -> bool:
    before, after = _tokens(text(old), gone), _tokens(text(new), heir)
    if gone.name == heir.name:
        # Any two services may have a short `get`.
        is_telling = gone.kind == "export" or len(words_of(gone.name)) > 1
        return is_telling and _likeness(before, after) >= _ALIKE_IF_MOVED
    if gone.kind in ("event", "slot"):
        return bool(_payload(old, gone)) and _sender(old) == _sender(new) != ""
    is_telling = gone.kind != "config-key" and len(before) >= _MIN_TOKENS
    has_same_parameters = [*map(text, parameters(old))] == [*map(text, parameters(new))]
    return is_telling and has_same_parameters and _likeness(before, after) >= _ALIKE


def _sender(node: Node | None) -> str:
    while node and not (node.type in FUNCTIONS and field_text(node, "name")):
        node = node.parent
    return field_text(node, "name") if node else ""


def _fits(gone: Thing, old: Node, new: Node) -> bool:
    """Whether it takes and gives what the old one did, as far as its form shows."""
    if old.type in FUNCTIONS and new.type in FUNCTIONS:
        is_same_sort = all(
            has_token(old, one) == has_token(new, one) for one in ("async", "get", "*", "static")
        )
        return (
            is_same_sort
            and len(parameters(old)) <= len(parameters(new))
            and {*_options(old)} <= {*_options(new)}
        )
    if old.type in CLASSES and new.type in CLASSES:
        return _members(old) <= _members(new)
    if gone.kind in ("event", "slot"):
        return _payload(old, gone) == _payload(new, gone)
    if gone.kind == "config-key":
        schemas = (re.sub(r"\.default\([A-Z_]+\)", "", field_text(one, "value")) for one in (old, new))
        return len(set(schemas)) == 1
    return text(old) == text(new)


def _members(type_: Node) -> set[tuple[str, int]]:
    methods = (one for one in parts(type_.child_by_field_name("body")) if one.type == "method_definition")
    named = ((field_text(one, "name"), len(parameters(one))) for one in methods)
    return {(name, count) for name, count in named if name != "constructor" and name[0] not in "_#"}


def _payload(sending: Node, thing: Thing) -> list[str]:
    given = parts(sending) if sending.type == "array" else arguments(sending)
    start = next(index for index, one in enumerate(given) if one.type == "string") + 1
    return [token for one in given[start:] for token in _tokens(text(one), thing)]


def _options(function: Node) -> dict[str, str]:
    """The keys that its first parameter is taken apart into, with their defaults."""
    first = parameters(function)[:1] if function.type in FUNCTIONS else []
    keys = parts(first[0]) if first and first[0].type == "object_pattern" else []
    return {re.split(r"\s*[:=]", text(one))[0]: text(one).partition("=")[2].strip() for one in keys}


def _uses(code: HostCode, thing: Thing) -> list[_Use]:
    """The way in which its owner is reached does not count."""
    name, found = re.escape(thing.name.encode()), []
    pattern = {"member": rb"\.%s(?=\()", "event": rb'"%s"', "slot": rb'"%s"'}.get(thing.kind, rb"%s(?![\w$])")
    is_member = thing.kind == "member"
    for script in code.having(thing.name, thing.in_browser):
        # A variable that holds a service can have any name.
        is_telling = len(words_of(thing.name)) > 1 and thing.owner.encode() in script.code
        for use in re.finditer(pattern % name, script.code):
            before = script.code[max(0, use.start() - 400) : use.start()].decode(errors="replace")
            after = script.code[use.end() : use.end() + 2000].decode(errors="replace")
            reach = re.search(r'(?<![\w$.])[\w$.?]*(\("\w+"\))?\??\Z', before[-120:])
            line = before.rpartition("\n")[2].lstrip()
            if not reach or line.startswith(("*", "/*", "//", "import ", "export {", "exports.")):
                continue
            if is_member and not is_telling and thing.owner.lower() not in reach[0].lower():
                continue
            if not is_member and re.search(r"[\w$]\Z", before):
                continue
            before = before[: len(before) - len(reach[0])]
            rest = _tokens(after, thing)
            depths = itertools.accumulate((one == "(") - (one == ")") for one in rest)
            end = (
                next((at + 1 for at, depth in enumerate(depths) if not depth), len(rest))
                if after[:1] == "("
                else 0
            )
            found.append(
                _Use(rest[:end], [*_tokens(before, thing)[-_REACH:], "@", *rest[end : end + _REACH]])
            )
    return found


def _closest(use: _Use, theirs: dict[Thing, list[_Use]]) -> Thing | None:
    scores = {
        thing: max((_likeness(use.around, one.around) for one in uses if one.given == use.given), default=0)
        for thing, uses in theirs.items()
    }
    best = [thing for thing, score in scores.items() if score == max(scores.values()) and score >= _ALIKE]
    return best[0] if len(best) == 1 else None


def _signature(thing: Thing, node: Node) -> str:
    name = f"{thing.owner}.{thing.name}" if thing.kind == "member" else thing.name
    if node.type in FUNCTIONS:
        options = ", ".join(f"{key} = {value}" if value else key for key, value in _options(node).items())
        given = [f"{{ {options} }}"] * bool(options) + [text(one) for one in parameters(node)][
            bool(options) :
        ]
        return f"{'async ' * has_token(node, 'async')}{name}({', '.join(given)})"
    if node.type in CLASSES:
        return f"{name} {{ {', '.join(sorted(one for one, _ in _members(node)))} }}"
    return f"{name} = " * (thing.kind == "export") + textwrap.shorten(text(node), _MAX_FORM)
