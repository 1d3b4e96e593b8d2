"""The report as one web page, with no script and no request."""

import base64
import hashlib
from dataclasses import dataclass
from pathlib import Path

import jinja2

from dshrig.diff.model import Change
from dshrig.reports import wording
from dshrig.reports.files import write_atomically
from dshrig.reports.host_changes import MAX_KEPT, plugins_by_cause
from dshrig.reports.inert import shortened, visible
from dshrig.reports.matrix import Matrix
from dshrig.reports.model import Report
from dshrig.reports.overview import Occurrence, Overview, Row, overview_of

MAX_CHARACTERS = 4000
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


def write_html(result: Report | Matrix, path: Path) -> None:
    overview = overview_of(result)
    style = (_TEMPLATES / "page.css").read_text(encoding="utf-8")
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_as_text,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"wording": wording, "by_place": _by_place, "advice_of": _advice_of}
    page = templates.get_template("page.html").render(
        overview=overview,
        result=overview.result,
        numbers={row.name: number for number, row in enumerate(overview.rows, 1)},
        steps=_steps(overview),
        pictures=_pictures(overview.rows),
        style=style,
        style_hash=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
        max_kept=MAX_KEPT,
    )
    write_atomically(path, page.encode())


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
