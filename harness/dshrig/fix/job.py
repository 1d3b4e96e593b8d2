"""What a recipe is given, and how it finds the code to edit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tree_sitter import Node

from dshrig.checks.causes import Cause
from dshrig.diff.model import Diff
from dshrig.fix.draft import Draft
from dshrig.fix.manifest import Setting
from dshrig.fix.script import Edit, Script
from dshrig.hosts.host import Host
from dshrig.javascript.syntax import field_text, text, unwrapped
from dshrig.reports.model import Finding

Changes = Iterator[Edit | Setting]


@dataclass(frozen=True, kw_only=True)
class Upgrade:
    baseline: Host
    target: Host
    diff: Diff
    # False allows a patch that works on the target alone.
    keeps_baseline: bool = True


@dataclass(frozen=True, kw_only=True)
class Job:
    upgrade: Upgrade
    draft: Draft
    finding: Finding
    # All of this round's, for a recipe that must mend several at once. Equal edits count as one.
    findings: Sequence[Finding]

    @property
    def cause(self) -> Cause:
        return self.finding.cause or Cause("")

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
