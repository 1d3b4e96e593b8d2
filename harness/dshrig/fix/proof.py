"""What the gate made of a draft, and whether that bears a round of mends out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from dshrig.checks.causes import Cause
from dshrig.fix import manifest
from dshrig.fix.draft import Draft
from dshrig.fix.job import ran_at
from dshrig.fix.manifest import Setting
from dshrig.fix.script import Edit
from dshrig.reports.model import Finding, PluginResult

REFUSAL = "version-gate"
# Behind one of these, code does not run, so its faults show only once that is mended.
_HIDING = {
    *("apply-failed", "bom", "browser-load", "import-failed", "packaging"),
    *("pending-inject", "second-copy", "turn-failed", "call-failed", "browser-slot"),
}


@dataclass(frozen=True)
class Proof:
    draft: Draft
    result: PluginResult
    # On each host, what it contributes and which of that worked.
    gives: tuple[frozenset[tuple[str, ...]], frozenset[tuple[str, ...]]]

    @property
    def faults(self) -> list[Finding]:
        """The target's. A refusal is none: it goes when the range is widened, which comes last."""
        return [one for one in self.result.errors if one.rule != REFUSAL]

    @property
    def baseline_faults(self) -> list[Finding]:
        return [one for one in self.result.findings if one.fails_on_baseline]


@dataclass(frozen=True)
class Mend:
    recipe: str
    finding: Finding
    changes: tuple[Edit | Setting, ...]

    @property
    def key(self) -> tuple[object, ...]:
        return (
            self.recipe,
            subject_of(self.finding),
            tuple(one for one in self.changes if isinstance(one, Setting)),
        )

    def touches(self, draft: Draft, file: str | None, lines: range) -> bool:
        edits = (one for one in self.changes if isinstance(one, Edit) and one.file == file)
        spans = (
            [draft.read(one.file).count(b"\n", 0, at) + 1 for at in (one.start, one.end)] for one in edits
        )
        return any(first <= lines.stop - 1 and lines.start <= last for first, last in spans)


def subject_of(finding: Finding) -> tuple[object, ...]:
    """The same for a fault wherever an edit has moved its line."""
    cause = finding.cause or Cause("")
    names = (cause.module, cause.symbol, cause.member, cause.services, cause.package, cause.slot, cause.event)
    return (
        finding.rule,
        ran_at(finding)[0],
        cause.kind,
        *names,
        cause.row,
        cause.setting,
        cause.file,
        cause.name,
    )


def played_down(start: Proof, end: Proof, mends: Sequence[Mend]) -> list[Finding]:
    """The errors that no mend has dealt with, and that are notes now.

    The gate trusts the guards of a plugin that uses anything new of the target's.
    """

    def lacked(finding: Finding) -> tuple[object, ...] | None:
        cause = finding.cause
        if not (cause and cause.missing):
            return None
        return cause.module, cause.symbol, cause.member, cause.services, cause.slot, cause.event

    untouched = {*map(lacked, start.faults)} - {None, *(lacked(one.finding) for one in mends)}
    told = {*map(ran_at, end.faults)}
    notes = (one for one in end.result.findings if one.severity == "note" and ran_at(one) not in told)
    return [one for one in notes if lacked(one) in untouched]


def objections(before: Proof, after: Proof, mends: Sequence[Mend], keeps_baseline: bool) -> list[Mend] | None:
    """The mends that the gate did not bear out. None where something is wrong and points at none of them."""

    def origin(finding: Finding) -> tuple[range, bool]:
        file, line = ran_at(finding)
        return after.draft.lines_in(before.draft, file, line) if file and line else (range(0), False)

    def is_same(old: Finding, new: Finding) -> bool:
        file, line = ran_at(old)
        return subject_of(old) == subject_of(new) and (
            file == manifest.FILE or not line or line in origin(new)[0]
        )

    def is_retold(old: Finding, new: Finding) -> bool:
        """Which rule tells of a lost member depends on what else the plugin does."""
        (file, line), (lines, is_edited) = ran_at(old), origin(new)
        is_in_place = file == ran_at(new)[0] and line in lines and not is_edited
        return is_in_place and {old.rule, new.rule} == {"removed-member", "lost-input"}

    def news(old: list[Finding], new: list[Finding]) -> list[Finding]:
        return [one for one in new if not any(is_same(known, one) or is_retold(known, one) for known in old)]

    def makers(finding: Finding) -> list[Mend]:
        lines, is_edited = origin(finding)
        return [one for one in mends if is_edited and one.touches(before.draft, ran_at(finding)[0], lines)]

    def was_hidden(finding: Finding) -> bool:
        hiders = [one.finding for one in mends if one.finding.rule in _HIDING]
        is_hosts_doing = bool(finding.cause and finding.cause.missing)
        is_suspect = makers(finding) or any(_speaks_of(finding, one) for one in hiders)
        return bool(hiders) and (is_hosts_doing or not is_suspect)

    harms = [one for one in news(before.faults, after.faults) if not was_hidden(one)]
    has_lost = not before.gives[1] <= after.gives[1]
    if keeps_baseline:
        # Where the baseline was stopped too, what lay behind shows on both.
        was_stopped = any(one.finding.seen_on == "both" and one.finding.rule in _HIDING for one in mends)
        worse = news(before.baseline_faults, after.baseline_faults)
        harms += [one for one in worse if not (was_stopped and was_hidden(one))]
        has_lost |= not before.gives[0] <= after.gives[0]
    futile = [one for one in mends if any(is_same(one.finding, left) for left in after.faults)]
    if blamed := [*futile, *(found[0] for found in map(makers, harms) if len(found) == 1)]:
        return blamed
    is_unsure = after.result.verdict == "flaky" or (
        after.result.doubt and not after.faults and not after.gives[1]
    )
    return None if harms or has_lost or is_unsure else []


def _speaks_of(finding: Finding, mended: Finding) -> bool:
    """Whether its words or its line have the name that a mend has dealt with."""
    cause = mended.cause or Cause("")
    name = cause.symbol or cause.member.rpartition(".")[2]
    excerpt = finding.excerpt
    line = excerpt.lines[finding.line - excerpt.first_line] if excerpt and finding.line else ""
    return bool(name and re.search(rf"\b{re.escape(name)}\b", f"{finding.message} {line}"))
