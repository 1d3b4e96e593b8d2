"""The report as workflow commands, which GitHub shows beside the lines of a pull request."""

from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath, PureWindowsPath

from rich.console import Console

from dshrig.reports import wording
from dshrig.reports.inert import encodable, shortened, visible, without_ci_commands
from dshrig.reports.model import Finding
from dshrig.reports.overview import Overview, Row

MAX_CHARACTERS = 2000
# GitHub shows fewer still beside the code. The rest go to its log, which a catalogue would flood.
MAX_OF_A_LEVEL = 100


def show_annotations(overview: Overview, console: Console) -> None:
    lines = [_command("warning", caveat, title="dshrig") for caveat in overview.caveats]
    # First, as GitHub shows only ten of a level.
    lines += [_command("notice", section.text, title="dshrig: plan") for section in overview.plan]
    counts: Counter[str] = Counter()
    for level, message, properties in (one for row in overview.rows for one in _plugin_commands(row)):
        counts[level] += 1
        if counts[level] <= MAX_OF_A_LEVEL:
            lines.append(_command(level, message, **properties))
    if left := sum(max(0, count - MAX_OF_A_LEVEL) for count in counts.values()):
        lines.append(_command("notice", f"{left} more are in the HTML and JSON reports.", title="dshrig"))
    lines += [
        _command("notice", f"{', '.join(rules)}: {reason}", title="dshrig: checks that did not run")
        for reason, rules in overview.not_run.items()
    ]
    for line in lines:
        console.out(encodable(line, console.encoding), highlight=False)


def _plugin_commands(row: Row) -> Iterator[tuple[str, str, dict[str, str]]]:
    level = "error" if row.tone == "bad" else "warning"
    verdicts = {outcome.host: outcome.verdict for outcome in row.outcomes}
    for one in row.occurrences:
        found = one.finding
        if found.seen_on == "baseline":
            continue
        place = _place(row, found)
        where = f" ({wording.place(found)})" if found.file and not place else ""
        yield (
            level if found.severity == "error" else "notice",
            f"{found.message}{where}\nNext: {found.advice}",
            place | {"title": f"{row.name} on DSH {', '.join(one.hosts)}: {found.rule}"},
        )
    for reason, hosts in row.reasons.items():
        verdict = verdicts[hosts[0]]
        title = f"{row.name} on DSH {', '.join(hosts)}: {verdict}"
        yield "error" if verdict == "flaky" else "warning", reason, {"title": title}


def _place(row: Row, finding: Finding) -> dict[str, str]:
    """Empty for a plugin from elsewhere, whose `package.json` is not the repository's."""
    if row.folder is None or not finding.file:
        return {}
    file = str(PurePosixPath(row.folder, finding.file))
    if PureWindowsPath(file).anchor or ".." in PureWindowsPath(file).parts:
        return {}
    return {"file": file, **({"line": str(finding.line)} if finding.line else {})}


def _command(level: str, message: str, **properties: str) -> str:
    listed = ",".join(
        f"{name}={_escaped(value).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
    )
    return f"::{level} {listed}::{_escaped(message)}"


def _escaped(text: str) -> str:
    # The runner prints the message again, a line at a time.
    lines = visible(shortened(text, MAX_CHARACTERS)).split("\n")
    return "%0A".join(without_ci_commands(line).replace("%", "%25") for line in lines)
