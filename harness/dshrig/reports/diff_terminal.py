"""A diff for a person: what can break a plugin in full, what was added in brief."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import get_args

from rich.console import Console

from dshrig.diff.model import Action, Change, Diff, Gap, Subject
from dshrig.reports.page import Page
from dshrig.reports.wording import counted

_STYLES: dict[Action, str] = {"removed": "red", "changed": "yellow", "added": "green"}
_HEADINGS: dict[Subject, str] = {
    "behaviour": "Behaviour",
    "service": "Services",
    "service-member": "Services",
    "tool": "Tools",
    "tool-schema": "Tools",
    "row": "Rows",
    "config-key": "Rows",
    "package": "Packages",
    "event": "Events",
    "shape": "Shapes of a turn",
    "browser-service": "Browser services",
    "browser-member": "Browser services",
    "browser-module": "Browser modules",
    "browser-export": "Browser modules",
    "slot": "Slots",
}
_MAX_NAMED = 8
# A page cuts a long paragraph short, and removals are shown in full.
_NAMES_A_PARAGRAPH = 15
_LABEL_WIDTH = 16


def show_diff(diff: Diff, console: Console, match: str | None = None) -> None:
    page = Page(console)
    wanted = [change for change in diff.changes if _matches(match, _searchable(change))]
    shown = [change for change in wanted if not change.private]
    page.line((f"DSH {diff.baseline} -> {diff.target}", "bold"))
    for action, style in _STYLES.items():
        if changes := [change for change in shown if change.action == action]:
            page.line()
            page.line((f"{action.upper()} ({len(changes)})", f"bold {style}"))
            if action == "added" and not match:
                _summarise(page, changes)
            else:
                _list(page, changes, style)
    # Where nothing matches, any gap may be the reason.
    gaps = [gap for gap in diff.not_compared if not shown or _matches(match, [gap.name])]
    _show_gaps(page, gaps)
    page.line()
    totals = Counter(change.action for change in shown)
    counts = ", ".join(f"{totals[action]} {action}" for action in _STYLES) if shown else "No changes"
    scope = f' matching "{match}"' if match else ""
    page.paragraph("", f"{counts}{scope}{' in what was compared' if diff.not_compared else ''}.", "bold")
    for note in diff.notes if shown else ():
        page.paragraph("", note)
    if left_out := len(diff.not_compared) - len(gaps):
        page.paragraph("", f"Leave out --match to see {counted(left_out, 'other thing')} not compared.")
    if private := len(wanted) - len(shown):
        page.paragraph("", f"--json also has {counted(private, 'change')} to private members.")
    if totals["added"] and not match:
        page.paragraph("", "--match TEXT narrows the list, and shows additions in full.")


def _matches(match: str | None, texts: Iterable[str]) -> bool:
    return not match or any(match.casefold() in text.casefold() for text in texts)


def _searchable(change: Change) -> tuple[str, ...]:
    return change.kind, change.name, change.module or change.package, change.detail, *change.moved_to


def _list(page: Page, changes: list[Change], style: str) -> None:
    groups: dict[str, list[Change]] = defaultdict(list)
    alike: dict[str, list[Change]] = defaultdict(list)
    for change in changes:
        if change.subject == "module" and not change.moved_to:
            alike[_subpath(change)].append(change)
    sweeping = {subpath: found for subpath, found in alike.items() if len(found) > _MAX_NAMED}
    folded = {change for found in sweeping.values() for change in found}
    for change in (change for change in changes if change not in folded):
        groups[_HEADINGS.get(change.subject, change.package)].append(change)
    for heading in sorted(groups, key=lambda heading: "" if heading in _HEADINGS.values() else heading):
        page.line((f"  {heading}", "bold"))
        for change in sorted(groups[heading], key=lambda change: (change.module, change.name)):
            label = f"    {_noun(change.subject):<{_LABEL_WIDTH}}"
            page.line((label, "dim"), (change.name, style), (_remarks(change), ""))
            if change.subject == "behaviour":
                page.paragraph(" " * 6, change.detail)
    for subpath, found in sweeping.items():
        page.line((f"  The module {subpath} of {len(found)} packages", "bold"))
        for start in range(0, len(found), _NAMES_A_PARAGRAPH):
            batch = found[start : start + _NAMES_A_PARAGRAPH]
            page.paragraph("    ", " ".join(change.package.rpartition("/")[2] for change in batch), style)


def _subpath(change: Change) -> str:
    return f".{change.module.removeprefix(change.package)}" if change.module else "."


def _noun(subject: Subject) -> str:
    return subject.replace("-", " ")


def _remarks(change: Change) -> str:
    moved = "exports now in" if change.subject in ("package", "module") else "now in"
    remarks = [
        f"in {_subpath(change)}" if change.subject != "module" and _subpath(change) != "." else "",
        change.detail if change.subject != "behaviour" else "",
        change.moved_to and f"{'now' if change.subject == 'row' else moved} {_some(change.moved_to)}",
        change.successors and f"perhaps now {' or '.join(change.successors)}",
    ]
    said = "; ".join(remark for remark in remarks if remark)
    return f"  ({said})" if said else ""


def _summarise(page: Page, changes: list[Change]) -> None:
    for subject in get_args(Subject):
        added = [change for change in changes if change.subject == subject]
        if not added:
            continue
        if subject in ("service-member", "tool-schema", "config-key", "browser-member", "browser-export"):
            by_owner = Counter(change.owner for change in added).most_common()
            text = _some([f"{count} in {owner}" for owner, count in by_owner])
        elif subject in _HEADINGS:
            text = _some([change.name for change in added])
        else:
            by_package = Counter(change.package for change in added).most_common()
            text = _some([f"{count} in {package}" for package, count in by_package])
        page.paragraph(f"  {_noun(subject):<{_LABEL_WIDTH}}{len(added):>5}  ", text)


def _show_gaps(page: Page, gaps: list[Gap]) -> None:
    by_reason: dict[str, list[str]] = defaultdict(list)
    for gap in gaps:
        by_reason[gap.reason].append(gap.name)
    if gaps:
        page.line()
        page.line((f"NOT COMPARED ({len(gaps)})", "bold yellow"))
    for reason, names in by_reason.items():
        page.paragraph("  ", _some(names), "bold")
        page.paragraph("    ", reason)


def _some(names: list[str] | tuple[str, ...]) -> str:
    more = f" and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else ""
    return ", ".join(names[:_MAX_NAMED]) + more
