"""Group a matrix's errors by what is behind them, from their typed causes and the hosts' diff."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple, get_args

from msgspec.structs import replace

from dshrig.checks.causes import UNCONFIRMED, Cause, likely_removals
from dshrig.checks.wording import steady
from dshrig.diff.model import Change, Subject
from dshrig.reports.matrix import Cell, Matrix, RootCause
from dshrig.reports.model import Finding
from dshrig.reports.redaction import redact

# The sort of thing, where plugins have only the words of an error in common.
ERROR = "error"
_MAX_ERROR = 160
# Any two bugs may end in these words.
_COMMONPLACE = re.compile(r"Cannot (read|destructure|set) propert|Minified React error|^\W*$")
_ROUTE = re.compile(r"(?<!\w)/[\w@./-]+")


class _Root(NamedTuple):
    """A change of the host, or a sort of thing with its name. With neither, only the rule is known."""

    change: Change | None = None
    what: str = ""
    name: str = ""


class _Error(NamedTuple):
    cell: Cell
    finding: Finding
    is_new: bool
    root: _Root

    @property
    def is_confirmed(self) -> bool:
        return self.finding.severity == "error"

    @property
    def words(self) -> str:
        """What was thrown, as far as it could be the same for another plugin."""
        error = self.finding.cause and self.finding.cause.error
        # A credential is masked first, since it is no longer known for one once it is cut.
        text = redact(str(error)) if error else ""
        return _ROUTE.sub("…", text).replace(self.cell.plugin, "…")[:_MAX_ERROR]


def root_causes(matrix: Matrix) -> list[RootCause]:
    """What newer hosts break comes first, and the largest first. A plugin is under each of its causes."""
    errors = _by_shared_words(list(_errors(matrix)))
    # What one plugin is proven to meet, another that was seen to meet it has met too.
    proven = {(one.is_new, one.root) for one in errors if one.is_confirmed and any(one.root)}
    errors = [one for one in errors if one.is_confirmed or (one.is_new, one.root) in proven]
    explained = {(one.cell.plugin, one.cell.host) for one in errors if any(one.root)}
    groups: dict[tuple[bool, _Root, str], list[_Error]] = defaultdict(list)
    for one in errors:
        # What is thrown for no known reason, beside a known one, mostly follows from that.
        if any(one.root) or not (one.words and (one.cell.plugin, one.cell.host) in explained):
            groups[one.is_new, one.root, "" if any(one.root) else one.finding.rule].append(one)
    found = [
        RootCause(
            is_new=is_new,
            **root._asdict(),
            rules=sorted({one.finding.rule for one in group}),
            hosts=[host for host in matrix.host_names if any(one.cell.host == host for one in group)],
            plugins=sorted({one.cell.plugin for one in group}),
        )
        for (is_new, root, _), group in groups.items()
    ]
    return sorted(found, key=lambda one: (not one.is_new, -len(one.plugins), one.name, one.rules))


def _errors(matrix: Matrix) -> Iterator[_Error]:
    diffs = {(step.baseline, step.target): step.changes for step in matrix.host_changes}
    traced: dict[tuple[Cause, str, str], list[_Root]] = {}
    for cell in (cell for cell in matrix.cells if cell.fails):
        for finding in (one for one in cell.findings if one.severity == "error" or one.remedy == UNCONFIRMED):
            is_new = bool(cell.compared_with) and finding.seen_on == "target"
            cause, baseline = finding.cause or Cause(""), cell.compared_with or "" if is_new else ""
            if (key := (cause, baseline, cell.host)) not in traced:
                traced[key] = _roots(cause, diffs.get((baseline, cell.host), []))
            yield from (_Error(cell, finding, is_new, root) for root in traced[key])


def _by_shared_words(errors: list[_Error]) -> list[_Error]:
    """An error that names no part of the host is still a cause where several plugins meet it."""
    alike: dict[tuple[bool, str], list[int]] = defaultdict(list)
    for position, one in enumerate(errors):
        if not any(one.root) and not _COMMONPLACE.search(one.words):
            alike[one.is_new, steady(one.words)].append(position)
    roots = {
        position: _Root(None, ERROR, errors[positions[0]].words)
        for positions in alike.values()
        if len({errors[position].cell.plugin for position in positions}) > 1
        for position in positions
    }
    return [one._replace(root=roots.get(position, one.root)) for position, one in enumerate(errors)]


def _roots(cause: Cause, changes: Sequence[Change]) -> list[_Root]:
    asked = list(_asked_for(cause))
    side = "browser-" if cause.in_browser else ""
    named = {(f"{side}{what}" if what != "slot" else what, name) for what, name in asked}
    found = likely_removals(cause, changes) or [one for one in changes if (one.subject, one.name) in named]
    # The diff lists a package's modules and exports too, which went with it.
    found = [one for one in found if one.subject == "package"] or found
    # What may take its place depends on the pair of hosts, and the change is the same.
    roots = [
        _Root(replace(one, successors=(), moved_to=()), one.subject, _name(one.name, one.module))
        for one in found
    ]
    return roots or [_Root(None, f"{side}{what}", name) for what, name in asked] or [_Root()]


def _asked_for(cause: Cause) -> Iterator[tuple[str, str]]:
    """The parts of a host that the cause names. Those of the plugin itself are no one else's cause."""
    if cause.symbol:
        yield "export", _name(cause.symbol, cause.module)
    elif cause.member:
        yield "member", cause.member
    elif cause.module:
        yield "module", cause.module
    elif cause.services:
        yield from (("service", name) for name in cause.services)
    elif cause.slot and not cause.error:
        yield "slot", cause.slot
    elif cause.event and not cause.error:
        yield "event", cause.event
    elif cause.missing in ("row", "config-key"):
        yield cause.missing, ".".join(filter(None, (cause.row, cause.setting)))
    elif cause.kind == "no-file":
        yield "file", cause.name
    elif cause.kind == "unmatched":
        yield "value", cause.expected
    elif cause.what in get_args(Subject) and cause.missing:
        yield cause.what, cause.name


def _name(name: str, module: str) -> str:
    return f"{name} of {module}" if module and module != name else name
