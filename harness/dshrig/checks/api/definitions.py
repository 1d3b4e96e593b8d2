"""The functions in a registered object that the baseline calls and the target cannot."""

import re
from collections.abc import Iterator
from functools import cache

from tree_sitter import Node, Parser

from dshrig.checks.api.catalogue import DEFINITION, Catalogue, Entry
from dshrig.diff.surface import Running, Surface
from dshrig.hosts.host import Host
from dshrig.javascript.modules import JAVASCRIPT
from dshrig.javascript.packages import split_specifier
from dshrig.javascript.parameters import keys_read
from dshrig.javascript.syntax import CLASSES, enclosing, field, field_text, parts, text

_ACCESS = re.compile(r"([\w$]+)\??\.(?=([\w$]+)((?:\?\.)?\()?)")


def definitions(baseline: Host, old: Surface, target: Host, new: Surface) -> Catalogue:
    before = dict(_registrars(baseline, old))
    found = (
        (name, changed_keys(before[name], one)) for name, one in _registrars(target, new) if name in before
    )
    return {name + DEFINITION: keys for name, keys in found if keys}


def changed_keys(old: Node, new: Node) -> dict[str, Entry]:
    """Only where the target's method copies what it needs, and asks for something else in their place."""
    if not (read := keys_read(new, 0)):
        return {}
    accesses = _ACCESS.findall(text(enclosing(old, *CLASSES)))
    # Where the baseline keeps the object, it is known by the keys that both hosts read.
    holders = {holder for holder, key, _ in accesses if key in read} - {"this"}
    had = keys_read(old, 0) or {key for holder, key, _ in accesses if holder in holders}
    added, gone = tuple(sorted(read - had)), had.intersection(key for _, key, call in accesses if call) - read
    removed = dict.fromkeys(gone, Entry("removed", "member", successors=added))
    return removed | dict.fromkeys(added, Entry("added", "member")) if added and gone else {}


def _registrars(host: Host, surface: Surface) -> Iterator[tuple[str, Node]]:
    root_of = cache(lambda code: Parser(JAVASCRIPT).parse(code).root_node)
    services = surface.running.services if isinstance(surface.running, Running) else {}
    for name, service in services.items():
        package = host.packages.get(split_specifier(service.module)[0])
        for key, member in service.members.items():
            if not (package and key.startswith("register") and member.form == "method"):
                continue
            heading = re.compile(
                rb"\b%b = class\b|\bclass %b\b" % (2 * (re.escape(member.declared_by).encode(),))
            )
            starts = ((code, found.end()) for code in package.code() if (found := heading.search(code)))
            for code, end in starts:
                token = root_of(code).descendant_for_byte_range(end - 1, end)
                body = field(token and token.parent, "body")
                yield from ((f"{name}.{key}", one) for one in parts(body) if field_text(one, "name") == key)
