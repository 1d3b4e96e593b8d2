"""The report as Markdown, for a job summary."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from dshrig.reports import wording
from dshrig.reports.files import write_atomically
from dshrig.reports.inert import exact_line, one_line, shortened, visible, without_ci_commands
from dshrig.reports.matrix import Matrix
from dshrig.reports.matrix_summary import Summary
from dshrig.reports.model import Excerpt
from dshrig.reports.overview import Outcome, Overview, Row
from dshrig.reports.plan import Section

# GitHub drops the whole of a step's summary past 1 MiB. The rest is left for what the step adds later.
MAX_BYTES = 1_000_000
MAX_CHARACTERS = 800
_MAX_GROUPS = 50
_MAX_NAMES = 20
_MARKS = {"good": "✅", "bad": "❌", "doubt": "⚠️"}
_CUT = b"\n\n**Cut short** to fit a job summary. The HTML and JSON reports hold all of it.\n"
_WORD = re.compile(r"(?<!\S)`([^`]+)`([.,;:]?)(?!\S)|\S+")
# Backslashes do not stop GitHub from linking a mention, an address or an issue. A code span does.
_PLAIN = re.compile(
    r"(?!.*(?:\.[^\W\d]|GH-\d|www\.|[0-9a-f]{7}))(?:[^\W_]|[-+.,;'\"()/%=?，。；：、（）])*", re.I
)


def is_job_summary(path: Path) -> bool:
    summary = os.environ.get("GITHUB_STEP_SUMMARY")
    return Path(summary).resolve() == path.resolve() if summary else False


def write_markdown(overview: Overview, path: Path) -> None:
    if not is_job_summary(path):
        write_atomically(path, _document(overview, MAX_BYTES))
        return
    with path.open("ab") as summary:
        written = summary.tell()
        summary.write((b"\n\n" if written else b"") + _document(overview, MAX_BYTES - written))


def _document(overview: Overview, room: int) -> bytes:
    document = bytearray()
    for piece in map(str.encode, _pieces(overview)):
        if document and len(document) + len(piece) + len(_CUT) > room:
            return bytes(document + _CUT)
        document += piece
    return bytes(document)


def _pieces(overview: Overview) -> Iterator[str]:
    """The most important first. No line starts with outside text, which could open a block there."""
    result = overview.result
    yield f"## {_MARKS[overview.tone]} {prose(overview.answer)}\n\n{overview.tally}.\n\n"
    yield from (f"**Caution:** {prose(caveat)}\n\n" for caveat in overview.caveats)
    for reason, rules in overview.not_run.items():
        yield f"**Not run:** {prose(', '.join(rules))}: {prose(reason)}\n\n"
    for section in overview.plan:
        yield from _section(section)
    for summary in overview.summaries:
        yield from _summary(summary)
    columns = ["Verdict", "In short"]
    if isinstance(result, Matrix):
        columns = [*map(prose, result.host_names), "Declares", "Works on", "`engines.dsh` to write"]
    yield _table_row(["Plugin", *columns]) + _table_row(["---"] * (len(columns) + 1))
    yield from map(_plugin_line, overview.rows)
    yield f"\n**Hosts:** {'; '.join(prose(wording.host_label(host)) for host in result.hosts)}\n\n"
    yield f"**Isolation:** {prose('; '.join(result.isolation)) or 'none was in force'}\n\n"
    yield from (f"**Note:** {prose(note)}\n\n" for note in result.notes)
    for row in overview.rows:
        if row.reasons or row.occurrences or row.unused:
            yield from _details(row)


def _summary(summary: Summary) -> Iterator[str]:
    yield f"### {summary.title}\n\n"
    for group in summary.groups[:_MAX_GROUPS]:
        names, rest = group.sample(_MAX_NAMES)
        remark = f" ({prose(group.remark)})" if group.remark else ""
        yield f"**{group.size}:** {prose(group.title)}{remark}: {', '.join(map(code, names))}{rest}\n\n"
    if left := summary.groups[_MAX_GROUPS:]:
        yield f"And {len(left)} smaller.\n\n"


def _section(section: Section) -> Iterator[str]:
    yield f"### {prose(section.title)}\n\n"
    for number, item in enumerate(section.items, 1):
        yield f"{f'**{number}.**' if section.is_ordered else '•'} {prose(item.text)}\n\n"
        if shown := "\n".join(map(exact_line, item.commands)):
            fence = _fence(shown, 3)
            yield f"{fence}sh\n{shown}\n{fence}\n\n"


def _table_row(cells: list[str]) -> str:
    escaped = (cell.replace("|", r"\|") for cell in cells)
    return f"| {' | '.join(escaped)} |\n"


def _plugin_line(row: Row) -> str:
    rest = [prose(row.gist)]
    if row.support:
        declared, engines = row.support.declared, row.support.engines
        rest = [code(declared or "") or "any host", prose(row.works_on) or "none", code(engines or "")]
    return _table_row([f"{code(row.name)} {prose(row.version)}", *map(_outcome, row.outcomes), *rest])


def _outcome(outcome: Outcome) -> str:
    remark = f" ({outcome.remark})" if outcome.remark else ""
    return f"{_MARKS[outcome.tone]} {outcome.verdict or 'not run'}{remark}"


def _details(row: Row) -> Iterator[str]:
    yield f"### {code(row.name)} {prose(row.version)}\n\n"
    for reason, hosts in row.reasons.items():
        yield f"On {prose(', '.join(hosts))}: {prose(reason)}\n\n"
    yield from (f"Not used: {prose(sentence)}\n\n" for sentence in row.unused)
    for one in row.occurrences:
        found = one.finding
        place = f" at {code(wording.place(found))}" if found.file else ""
        yield (
            f"**{found.severity.capitalize()}** {code(found.rule)}{place} on {prose(', '.join(one.hosts))}: "
            f"{prose(found.message)}\n\n"
            f"{excerpt_block(found.excerpt, found.line) if found.excerpt else ''}"
            f"**Next:** {prose(found.advice)}\n\n"
        )


def excerpt_block(excerpt: Excerpt, blamed: int | None) -> str:
    lines = [
        f"{'>' if number == blamed else ' '}{number:>5} | {visible(shortened(line, MAX_CHARACTERS))}"
        for number, line in enumerate(excerpt.lines, excerpt.first_line)
    ]
    shown = "\n".join(without_ci_commands(line.replace("\n", " ")) for line in lines)
    fence = _fence(shown, 3)
    return f"{fence}text\n{shown}\n{fence}\n\n"


def prose(text: str) -> str:
    return _WORD.sub(_word, one_line(shortened(text, MAX_CHARACTERS)))


def _word(word: re.Match[str]) -> str:
    if word[1]:
        return code(word[1]) + word[2]
    core = word[0].rstrip(".,;:\"')")
    tail, inner = word[0][len(core) :], core.lstrip("\"'(")
    return word[0] if _PLAIN.fullmatch(inner) else f"{core.removesuffix(inner)}{code(inner)}{tail}"


def code(text: str) -> str:
    text = one_line(shortened(text, MAX_CHARACTERS))
    fence, pad = _fence(text, 1), " " if "`" in text else ""
    return f"{fence}{pad}{text}{pad}{fence}" if text else ""


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])
