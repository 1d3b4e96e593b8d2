"""A gate, a check or a matrix in one shape, so that the page, Markdown and annotations say the same."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal

from dshrig.reports import matrix_profile, wording
from dshrig.reports.matrix import Cell, Matrix, Support
from dshrig.reports.matrix_summary import Summary, summaries
from dshrig.reports.model import Finding, PluginResult, Report, Verdict
from dshrig.reports.plan import Section, plan_sections
from dshrig.reports.redaction import without_local_paths

Tone = Literal["bad", "doubt", "good"]

_EXIT_TONES: dict[int, Tone] = {0: "good", 1: "bad", 3: "doubt"}


@dataclass(frozen=True)
class Outcome:
    host: str
    # None for a cell of another shard.
    verdict: Verdict | None
    tone: Tone
    remark: str = ""


@dataclass(frozen=True)
class Occurrence:
    finding: Finding
    hosts: list[str]


@dataclass(frozen=True, kw_only=True)
class Row:
    name: str
    version: str
    folder: str | None
    outcomes: list[Outcome]
    # Each with the hosts that it holds for.
    reasons: dict[str, list[str]]
    pictures: dict[bytes, list[str]]
    # Errors first.
    occurrences: list[Occurrence]
    coverage: str = ""
    unused: list[str] = field(default_factory=list)
    support: Support | None = None
    # By host, how much of a catalogue's plugin was tried: the evidence for a pass.
    tried: dict[str, str] = field(default_factory=dict)

    @property
    def tone(self) -> Tone:
        tones = {outcome.tone for outcome in self.outcomes}
        return "bad" if "bad" in tones else "doubt" if "doubt" in tones else "good"

    @property
    def has_details(self) -> bool:
        return bool(self.reasons or self.occurrences or self.unused or self.tried)

    @property
    def gist(self) -> str:
        errors = [one.finding for one in self.occurrences if one.finding.severity == "error"]
        causes = [*self.reasons, *(error.message for error in errors if error.seen_on != "baseline")]
        return " ".join(causes[: len(self.reasons) + 1]) or self.coverage

    @property
    def works_on(self) -> str:
        """Neighbouring hosts are given as one stretch."""
        working = self.support.works_on if self.support else []
        hosts = [outcome.host for outcome in self.outcomes]
        stretches = [list(run) for works, run in groupby(hosts, working.__contains__) if works]
        return ", ".join(f"{run[0]} to {run[-1]}" if run[1:] else run[0] for run in stretches)


@dataclass(frozen=True, kw_only=True)
class Overview:
    result: Report | Matrix
    answer: str
    tally: str
    # Worst first.
    rows: list[Row]
    # What the reader must know before trusting the answer.
    caveats: list[str] = field(default_factory=list)
    plan: list[Section] = field(default_factory=list)
    summaries: list[Summary] = field(default_factory=list)

    @property
    def tone(self) -> Tone:
        return _EXIT_TONES[self.result.exit_code] if self.rows else "doubt"

    @property
    def not_run(self) -> dict[str, list[str]]:
        return wording.rules_not_run(self.result.checks)


def overview_of(result: Report | Matrix) -> Overview:
    result = without_local_paths(result)
    problems = [
        f"Nothing could be judged on {host.name}. {host.problem}" for host in result.hosts if host.problem
    ]
    if isinstance(result, Matrix):
        return _matrix_overview(result, problems)
    rows = [_plugin_row(result, plugin) for plugin in wording.worst_first(result.plugins)]
    tally = wording.tally((plugin.verdict for plugin in result.plugins), "plugin")
    answer, plan = wording.answer(result), plan_sections(result)
    return Overview(result=result, answer=answer, tally=tally, rows=rows, caveats=problems, plan=plan)


def _tone(verdict: Verdict, fails: bool) -> Tone:
    return "bad" if fails else "good" if verdict in ("pass", "fixed") else "doubt"


def _plugin_row(report: Report, plugin: PluginResult) -> Row:
    baseline = [report.baseline] if report.baseline else []
    hosts = {"target": [report.target], "baseline": baseline, "both": [*baseline, report.target]}
    already = (
        "already, so no regression"
        if plugin.verdict == "broken" and baseline and not plugin.never_loads
        else ""
    )
    return Row(
        name=plugin.name,
        version=plugin.version,
        folder=plugin.folder,
        outcomes=[
            Outcome(report.target, plugin.verdict, _tone(plugin.verdict, report.fails(plugin)), already)
        ],
        reasons={plugin.reason: [report.target]} if plugin.reason else {},
        pictures={plugin.screenshot: [report.target]} if plugin.screenshot else {},
        occurrences=[
            Occurrence(found, hosts[found.seen_on]) for found in wording.errors_first(plugin.findings)
        ],
        coverage=wording.coverage(plugin, ("pass", "fixed")),
        unused=wording.unused(plugin.surfaces),
    )


def _matrix_overview(matrix: Matrix, problems: list[str]) -> Overview:
    cells: dict[str, dict[str, Cell]] = defaultdict(dict)
    for cell in matrix.cells:
        cells[cell.plugin][cell.host] = cell
    # A catalogue's shard knows nothing of the other shards' plugins.
    plugins = [plugin for plugin in matrix.plugins if cells[plugin.name] or not plugin.spec]
    rows = [_support_row(plugin, matrix.host_names, cells[plugin.name]) for plugin in plugins]
    rows.sort(key=lambda row: (-sum(one.tone == "bad" for one in row.outcomes), row.tone == "good", row.name))
    tones = Counter(row.tone for row in rows)
    among = f"of {wording.counted(len(rows), 'plugin')}"
    if matrix.profile:
        answer = matrix_profile.answer(matrix, matrix.profile)
    elif tones["bad"]:
        answer = f"{tones['bad']} {among} {'fails' if tones['bad'] == 1 else 'fail'} on at least one host"
    elif tones["doubt"] or not rows:
        answer = f"{tones['doubt']} {among} could not be judged on every host"
    else:
        answer = "Every plugin works on every host"
    shard = [f"This is shard {matrix.shard}, and not the whole matrix."] if matrix.shard else []
    tally = wording.tally((cell.verdict for cell in matrix.cells), "cell")
    return Overview(
        result=matrix,
        answer=answer,
        tally=tally,
        rows=rows,
        caveats=[*shard, *problems],
        summaries=summaries(matrix),
    )


def _support_row(plugin: Support, hosts: list[str], cells: dict[str, Cell]) -> Row:
    reasons: dict[str, list[str]] = defaultdict(list)
    pictures: dict[bytes, list[str]] = defaultdict(list)
    occurrences: dict[object, Occurrence] = {}
    for cell in (cells[host] for host in hosts if host in cells):
        if cell.reason:
            reasons[cell.reason].append(cell.host)
        if cell.screenshot:
            pictures[cell.screenshot].append(cell.host)
        for found in cell.findings:
            # Messages name their host, so the same finding on two hosts differs in just that.
            key = found.rule, found.severity, found.file, found.line, found.message.replace(cell.host, "")
            occurrences.setdefault(key, Occurrence(found, [])).hosts.append(cell.host)
    return Row(
        name=plugin.name,
        version=plugin.version,
        folder=plugin.folder,
        outcomes=[_outcome(plugin, host, cells.get(host)) for host in hosts],
        reasons=reasons,
        pictures=pictures,
        occurrences=sorted(occurrences.values(), key=lambda one: one.finding.severity != "error"),
        support=plugin,
        tried={host: _tried(cell) for host, cell in cells.items() if plugin.spec and cell.works},
    )


def _tried(cell: Cell) -> str:
    result = PluginResult(
        name="", version="", verdict="pass", surfaces=cell.surfaces, host_uses=cell.host_uses
    )
    used = ", ".join(f"{one.kind} {one.name}" for one in cell.surfaces if not one.unused)
    parts = ["It runs.", wording.coverage(result, ()), used and f"({used})", *wording.unused(cell.surfaces)]
    return " ".join(filter(None, parts))


def _outcome(plugin: Support, host: str, cell: Cell | None) -> Outcome:
    if cell is None:
        return Outcome(host, None, "doubt")
    remark = ""
    if cell.works_if_admitted:
        remark = "works if admitted"
    elif plugin.declared and cell.verdict == "pass" and host not in plugin.declared_on:
        remark = "not declared"
    elif plugin.declared and cell.fails and host in plugin.declared_on:
        remark = "though declared"
    return Outcome(host, cell.verdict, _tone(cell.verdict, cell.fails), remark)
