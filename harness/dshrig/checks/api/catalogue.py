"""All that one half of a plugin can use on either of two hosts, as one table of owners and their members."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from dshrig.diff.compare import compare
from dshrig.diff.compare_live import compare_events, compare_page
from dshrig.diff.model import Change, Gap, Subject
from dshrig.diff.successors import successors
from dshrig.diff.surface import Running, Shapes, Surface, specifier
from dshrig.javascript.flow.held import ELEMENT, RESULT

# The owners that are no object. Services are members of CTX, and a module is the owner of its exports.
CTX, MODULES, EVENTS, SLOTS = "ctx", "<modules>", "<events>", "<slots>"
WORDS = "<words>"
# After a method's name, the owner that is the object which a plugin hands to it.
DEFINITION = "(definition)"
# `unsure`: the target was not seen to have it, and may all the same.
State = Literal["kept", "added", "removed", "unsure"]
_KIND = re.compile(r"<[^<>]*>")


class Entry(Struct, array_like=True, gc=False):
    state: State
    subject: Subject
    # The owner that its value is.
    leads: str = ""
    successors: tuple[str, ...] = ()
    # For an export, the modules that have it now.
    moved_to: tuple[str, ...] = ()


Catalogue = dict[str, dict[str, Entry]]
Side = tuple[Surface, Shapes]


def host_catalogue(before: Side, after: Side) -> Catalogue:
    table = _shapes("member", before[1], after[1])
    for (surface, _), is_target in ((before, False), (after, True)):
        _add_events(table, surface, is_target)
        services = surface.running.services if isinstance(surface.running, Running) else {}
        for name, service in services.items():
            _add(table, CTX, name, "service", name, is_target)
            for dotted, member in service.members.items():
                path = f"{name}.{dotted}"
                owner, _, key = path.rpartition(".")
                _add(table, owner, key, "service-member", path if member.form == "object" else "", is_target)
        for name, package in surface.packages.items():
            for subpath, module in package.modules.items():
                path = specifier(name, subpath)
                _add(table, MODULES, path, "module", path, is_target)
                for export, type_ in module.exports.items():
                    _add(table, path, export, "export", f"{path}#{export}" if type_ else "", is_target)
                    for static in type_.statics if type_ else ():
                        _add(table, f"{path}#{export}", static, "member", "", is_target)
    _confirm(table, compare(before[0], after[0])[0])
    table[WORDS] = _words(before[0], after[0])
    return table


def page_catalogue(before: Side, after: Side) -> Catalogue:
    table = _shapes("browser-member", before[1], after[1])
    for (surface, page), is_target in ((before, False), (after, True)):
        _add_events(table, surface, is_target)
        for name in page.services:
            _add(table, CTX, name, "browser-service", name, is_target)
        for name in page.slots:
            _add(table, SLOTS, name, "slot", "", is_target)
        for name, exports in page.modules.items():
            _add(table, MODULES, name, "browser-module", name, is_target)
            for export in exports:
                _add(table, name, export, "browser-export", "", is_target)
    _confirm(table, [*compare_page(before, after), *compare_events(before[0], after[0])])
    table[WORDS] = _words(before[0], after[0])
    return table


def _words(old: Surface, new: Surface) -> dict[str, Entry]:
    """The kinds of log entries and the attributes of elements that only one host's code names."""
    return {
        word: Entry("added" if word in new.names else "removed", "event" if "/" in word else "attribute")
        for word in old.names ^ new.names
        if "." not in word
    }


def _add(table: Catalogue, owner: str, key: str, subject: Subject, leads: str, is_target: bool) -> None:
    """The baseline comes first. What only it has is `unsure`, until the diff confirms the loss."""
    entry = table[owner].setdefault(key, Entry("added" if is_target else "unsure", subject))
    if is_target and entry.state != "added":
        entry.state = "kept"
    entry.subject, entry.leads = subject, entry.leads or leads


def _add_events(table: Catalogue, surface: Surface, is_target: bool) -> None:
    events = {event for package in surface.packages.values() for event in package.events}
    for event in events | (table[EVENTS].keys() & surface.names):
        _add(table, EVENTS, event, "event", "", is_target)


def _shapes(subject: Subject, old: Shapes, new: Shapes) -> Catalogue:
    """Code is not narrowed to one kind of data, so the kinds are merged."""
    table: Catalogue = defaultdict(dict)
    for shapes, is_target in ((old, False), (new, True)):
        for owner, members in shapes.owners.items():
            for key, leads in members.items():
                _add(table, _KIND.sub("", owner), key, subject, _KIND.sub("", leads), is_target)
    for owner in (old.owners.keys() & new.owners.keys()) - new.open:
        # Another element or another kind may have what those that were seen do not.
        if new.owners[owner] and not ("<" in owner or ELEMENT in owner or owner.startswith("on(")):
            added = [key for key, entry in table[owner].items() if entry.state == "added"]
            for key in old.owners[owner].keys() - new.owners[owner].keys() - {RESULT, ELEMENT}:
                if (entry := table[owner][key]).state == "unsure":
                    entry.state = "removed"
                    entry.successors = tuple(f"{owner}.{one}" for one in successors(key, added))
    return table


def _confirm(table: Catalogue, changes: Iterable[Change | Gap]) -> None:
    for change in changes:
        if isinstance(change, Change) and change.action == "removed":
            for owner, key in _places(change, table):
                if entry := table.get(owner, {}).get(key):
                    entry.state = "removed"
                    entry.successors, entry.moved_to = change.successors, change.moved_to


def _places(change: Change, table: Catalogue) -> list[tuple[str, str]]:
    match change.subject:
        case "service" | "browser-service":
            return [(CTX, change.name)]
        case "package":
            return [(MODULES, one) for one in table[MODULES] if f"{one}/".startswith(f"{change.name}/")]
        case "module" | "browser-module":
            return [(MODULES, change.name)]
        case "export":
            return [(change.module, change.name)]
        case "member" if change.static:
            return [(f"{change.module}#{change.owner}", change.member)]
        case "service-member" | "browser-export":
            owner, _, key = change.name.rpartition(".")
            return [(owner, key)]
        case "event" | "slot":
            return [(EVENTS if change.subject == "event" else SLOTS, change.name)]
    return []
