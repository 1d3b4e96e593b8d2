"""What a recipe is given, and how it finds the code to edit."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from dshrig.base.errors import Unavailable
from dshrig.base.progress import silent
from dshrig.checks.api.observe import page_shapes
from dshrig.checks.causes import Cause, removals_behind, undefined_in
from dshrig.diff.compare import in_order
from dshrig.diff.compare_live import compare_page
from dshrig.diff.model import Change, Diff
from dshrig.diff.observe import surface_of
from dshrig.diff.surface import Running
from dshrig.fix.draft import Draft
from dshrig.fix.heirs import Heir, Heirs
from dshrig.fix.host_code import Kind, Thing
from dshrig.fix.manifest import Setting
from dshrig.fix.script import Edit, Script
from dshrig.hosts.host import Host
from dshrig.javascript.syntax import field_text, text, unwrapped
from dshrig.reports.model import Finding

Changes = Iterator[Edit | Setting]


class NotUnderstood(Exception):
    """A recipe has met a site that it cannot mend, so none of its edits count."""


@dataclass(frozen=True, kw_only=True)
class Upgrade:
    baseline: Host
    target: Host
    diff: Diff
    # False allows a patch that works on the target alone.
    keeps_baseline: bool = True
    sandbox: bool = True

    @cached_property
    def heirs(self) -> Heirs:
        return Heirs(self.baseline, self.target, self._changes)

    def _changes(self, with_page: bool) -> list[Change]:
        """The page counts only for a fault in a browser half, and then the gate has read it already."""
        if not with_page:
            return self.diff.changes
        with suppress(Unavailable):
            old, new = (
                (surface_of(host, silent), page_shapes(host, silent, self.sandbox))
                for host in (self.baseline, self.target)
            )
            return [*self.diff.changes, *in_order(compare_page(old, new))[0]]
        return self.diff.changes

    def lacked_by(self, cause: Cause) -> Thing | None:
        """What a finding says that the target lacks."""
        side = cause.in_browser
        if cause.symbol:
            return Thing("export", cause.symbol, cause.module, side)
        if cause.missing and cause.member:
            owner, _, name = cause.member.rpartition(".")
            return Thing("member", name, owner, side)
        if cause.missing and len(cause.services) == 1:
            return Thing("service", cause.services[0], "", side)
        if cause.event:
            return Thing("event", cause.event, "", side)
        if cause.slot and (cause.missing or cause.kind == "no-slot"):
            return Thing("slot", cause.slot, "", True)
        if cause.missing == "config-key" and isinstance(
            running := surface_of(self.baseline, silent).running, Running
        ):
            row = running.rows.get(cause.row)
            return Thing("config-key", cause.setting.rpartition(".")[2], row.module) if row else None
        for removal in removals_behind(cause, self.diff.changes):
            if removal.member:
                return Thing("member", removal.member, removal.owner, side)
        chains = (chain.split(".") for chain in undefined_in(cause.said) if side and "." in chain)
        return next((Thing("member", names[-1], names[-2], side) for names in chains), None)


@dataclass(frozen=True, kw_only=True)
class Job:
    upgrade: Upgrade
    draft: Draft
    finding: Finding

    @property
    def cause(self) -> Cause:
        return self.finding.cause or Cause("")

    def succession(self, *kinds: Kind) -> tuple[Thing, Heir] | None:
        """What the finding lacks, if it is of these kinds and has an heir."""
        gone = self.upgrade.lacked_by(self.cause)
        heir = self.upgrade.heirs.of(gone) if gone and gone.kind in kinds else None
        return (gone, heir) if gone and heir else None

    def sites(self, word: str) -> list[tuple[Script, Node]]:
        """The tokens `word` at the finding's line and, where that was built, their likes in the source."""
        file, line = ran_at(self.finding)
        places = {(file, line), (self.finding.file, self.finding.line)}
        found = [(script, node) for script in self.draft.scripts.values() for node in script.words(word)]
        here = [(script, node) for script, node in found if (script.file, node.start_point[0] + 1) in places]
        if not (file and self.draft.is_built(file)):
            return here
        likes = {_likeness(node) for _, node in here}
        return [(script, node) for script, node in found if _likeness(node) in likes]

    def scripts(self) -> list[Script]:
        """The finding's file and, where that was built, all others: any may be its source."""
        file, scripts = ran_at(self.finding)[0], self.draft.scripts
        if file not in scripts:
            return []
        return list(scripts.values()) if self.draft.is_built(file) else [scripts[file]]


def ran_at(finding: Finding) -> tuple[str | None, int | None]:
    return (finding.built_file, finding.built_line) if finding.built_file else (finding.file, finding.line)


def _likeness(token: Node) -> str:
    """What a compiler leaves of it: the names that lead to it, without types."""
    parent = token.parent
    if parent is None or parent.child_by_field_name("property") != token:
        return text(token)
    names, holder = [text(token)], parent.child_by_field_name("object")
    while holder:
        holder = unwrapped(holder)
        names.append(text(holder) if holder.child_count == 0 else field_text(holder, "property"))
        holder = holder.child_by_field_name("object") or holder.child_by_field_name("function")
    return ".".join(reversed(names))
