"""The report as one web page, with no request. Only the filters of a long table are a script."""

import base64
import hashlib
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import jinja2

from dshrig.diff.model import Change
from dshrig.reports import wording
from dshrig.reports.files import write_atomically
from dshrig.reports.host_changes import MAX_KEPT, plugins_by_cause
from dshrig.reports.inert import shortened, visible
from dshrig.reports.matrix import Matrix
from dshrig.reports.overview import Occurrence, Overview, Row

MAX_CHARACTERS = 4000
# With more plugins, the table has filters.
_FEW = 20
# A browser lays out this many rows at once, and past them only the findings that were asked for.
_ROWS_AT_ONCE = 200
_TEMPLATES = Path(__file__).with_name("templates")
_PNG = b"\x89PNG\r\n\x1a\n"


@dataclass(frozen=True)
class _Step:
    baseline: str | None
    target: str
    causes: dict[Change, list[str]]
    # By subject.
    others: dict[str, list[Change]]
    is_cut: bool


@dataclass(frozen=True)
class _Picture:
    number: int
    # Plugins that shared a boot share its picture, which the page holds once.
    first_in: Row
    png: bytes

    @property
    def url(self) -> str:
        return f"data:image/png;base64,{base64.b64encode(self.png).decode()}"


def write_html(overview: Overview, path: Path) -> None:
    style = (_TEMPLATES / "page.css").read_text(encoding="utf-8")
    script = (_TEMPLATES / "filter.mjs").read_text(encoding="utf-8") if overview.rows[_FEW:] else ""
    groups = [group for summary in overview.summaries for group in summary.groups]
    memberships: dict[str, list[int]] = defaultdict(list)
    for number, group in enumerate(groups, 1):
        for name in group.plugins:
            memberships[name].append(number)
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_as_text,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {
        "wording": wording,
        "by_place": _by_place,
        "advice_of": _advice_of,
        "anchor": _anchor,
    }
    page = templates.get_template("page.html").render(
        overview=overview,
        result=overview.result,
        verdicts={outcome.verdict for row in overview.rows for outcome in row.outcomes},
        detailed={row.name for row in overview.rows if row.has_details},
        groups=groups,
        memberships=memberships,
        rows_at_once=_ROWS_AT_ONCE,
        steps=_steps(overview),
        pictures=_pictures(overview.rows),
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        max_kept=MAX_KEPT,
    )
    write_atomically(path, page.encode())


def _hash(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _anchor(name: str) -> str:
    """By name, so that a link to a plugin's evidence holds from one run to the next."""
    return "plugin-" + re.sub(r"[^A-Za-z0-9-]", lambda other: f"_{ord(other[0]):x}", name[:250])


def _as_text(value: object) -> object:
    """What a template marks as safe is of a subclass, and stays as it is."""
    return visible(shortened(value, MAX_CHARACTERS)) if type(value) is str else value


def _by_place(occurrences: list[Occurrence]) -> list[list[Occurrence]]:
    """So that one line of source is quoted once."""
    groups: dict[object, list[Occurrence]] = {}
    for one in occurrences:
        groups.setdefault((one.finding.rule, one.finding.file, one.finding.line), []).append(one)
    return list(groups.values())


def _advice_of(group: list[Occurrence]) -> list[str]:
    """Of advice that differs only in the host that it names, the last."""
    advice = {one.finding.advice.replace("".join(one.hosts[:1]), ""): one.finding.advice for one in group}
    return list(filter(None, advice.values()))


def _pictures(rows: list[Row]) -> dict[bytes, _Picture]:
    pictures: dict[bytes, _Picture] = {}
    for row in rows:
        for png in row.pictures:
            if png.startswith(_PNG):
                pictures.setdefault(png, _Picture(len(pictures) + 1, row, png))
    return pictures


def _steps(overview: Overview) -> list[_Step]:
    result = overview.result
    moves: list[tuple[str | None, str, list[Change]]]
    if isinstance(result, Matrix):
        moves = [(step.baseline, step.target, step.changes) for step in result.host_changes]
    else:
        moves = [(result.baseline, result.target, result.host_changes)]
    findings = [(row.name, [one.finding for one in row.occurrences]) for row in overview.rows]
    steps = []
    for baseline, target, changes in moves:
        causes = plugins_by_cause(changes, findings)
        others: dict[str, list[Change]] = {}
        for change in changes:
            if change not in causes:
                others.setdefault(change.subject, []).append(change)
        if changes:
            steps.append(_Step(baseline, target, causes, others, is_cut=len(changes) >= MAX_KEPT))
    return steps
