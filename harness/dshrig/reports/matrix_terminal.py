"""A matrix for a person: a line for each stretch of hosts, so that any number of them fits."""

from itertools import groupby

from msgspec.structs import replace
from rich.console import Console

from dshrig.reports import matrix_profile, next_steps, wording
from dshrig.reports.matrix import Cell, Matrix, Support
from dshrig.reports.matrix_summary import Summary, summaries, unjudged
from dshrig.reports.page import Page
from dshrig.reports.terminal import (
    VERDICT_STYLES,
    FindingPrinter,
    padded,
    show_coverage,
    show_ending,
    show_host_caveats,
)

_MAX_GROUPS = 15
_MAX_NAMES = 5


def show_matrix(matrix: Matrix, console: Console, *, verbose: bool = False) -> None:
    page, is_brief = Page(console), matrix.is_catalogue and not verbose
    page.paragraph(padded("Hosts"), ", ".join(matrix.host_names), lead_style="bold")
    if matrix.profile and not verbose:
        _show_hosts(page, matrix)
    elif not is_brief:
        _show_plugins(page, matrix)
    for summary in [*summaries(matrix), *unjudged(matrix) * is_brief]:
        _show_summary(page, summary, verbose=verbose)
    page.line()
    for name, host in zip(matrix.host_names, matrix.hosts, strict=True):
        show_host_caveats(page, "Host", f"{name}: ", host, verbose=verbose)
    show_coverage(page, matrix, verbose=verbose)
    steps = matrix_profile.steps(matrix, matrix.profile) if matrix.profile else next_steps.for_matrix(matrix)
    if is_brief:
        general = next_steps.for_matrix(replace(matrix, plugins=[], cells=[]))
        steps = [*general, next_steps.Step("For each plugin's evidence, add --html FILE or --verbose.")]
    show_ending(page, conclusion(matrix), matrix.exit_code, steps)


def conclusion(matrix: Matrix) -> str:
    answer = f"{matrix_profile.answer(matrix, matrix.profile)}. " if matrix.profile else ""
    cells = wording.tally((cell.verdict for cell in matrix.cells), "cell")
    share = f" in shard {matrix.shard}, which is not the whole matrix" if matrix.shard else ""
    return f"{answer}{cells}{share} ({matrix.seconds:.1f} s)."


def _show_summary(page: Page, summary: Summary, *, verbose: bool) -> None:
    page.line()
    page.line((summary.title, "bold"))
    shown = summary.groups if verbose else summary.groups[:_MAX_GROUPS]
    for group in shown:
        remark = f" ({group.remark})" if group.remark else ""
        page.paragraph(f"  {group.size:>13}  ", f"{group.title}{remark}", lead_style="bold")
        names, rest = group.sample(_MAX_NAMES)
        page.paragraph(" " * 17, ", ".join(names) + rest, "cyan")
    if left := len(summary.groups) - len(shown):
        page.paragraph("  ", f"And {left} smaller (see --verbose).")


def _show_hosts(page: Page, matrix: Matrix) -> None:
    """Each stretch of hosts, with what stands in the way on it."""
    obstacles = {
        host: [cell for cell in matrix.cells if cell.host == host and cell.verdict != "pass"]
        for host in matrix.host_names
    }
    running = [host.name for host in matrix.hosts if not host.problem]
    for _, alike in groupby(running, lambda host: [(one.plugin, _likeness(one)) for one in obstacles[host]]):
        hosts = list(alike)
        cells = obstacles[hosts[0]]
        verdict = next((one.verdict for one in cells if one.fails), "unknown" if cells else "pass")
        page.line()
        page.paragraph(padded(verdict.upper()), ", ".join(hosts), lead_style=VERDICT_STYLES[verdict])
        for cell in cells:
            page.line((f"  {cell.plugin}", "bold"), (f"  {cell.verdict}", VERDICT_STYLES[cell.verdict]))
            page.paragraph(" " * 4, matrix_profile.gist(cell))


def _show_plugins(page: Page, matrix: Matrix) -> None:
    findings, rows = FindingPrinter(page), matrix.rows()
    for plugin in matrix.plugins:
        if cells := rows[plugin.name]:
            page.line()
            page.line((plugin.name, "bold"), (f" {plugin.version}".rstrip(), ""))
            for _, alike in groupby(cells, _likeness):
                _show_cells(page, findings, list(alike))
            _show_support(page, plugin)


def _likeness(cell: Cell) -> object:
    """Messages name their host, so the same finding on two hosts differs in just that."""
    return cell.verdict, cell.reason, [found.message.replace(cell.host, "") for found in cell.findings]


def _show_cells(page: Page, findings: FindingPrinter, cells: list[Cell]) -> None:
    first = cells[0]
    hosts = ", ".join(cell.host for cell in cells)
    page.paragraph(f"  {padded(first.verdict.upper())}", hosts, lead_style=VERDICT_STYLES[first.verdict])
    if first.reason:
        page.paragraph(" " * 8, first.reason)
    findings.show(f"{first.plugin} on {first.host}", first.findings)


def _show_support(page: Page, plugin: Support) -> None:
    declared = f"{plugin.declared} ({plugin.declared_in})" if plugin.declared_in else "no range, so any host"
    overclaimed = [host for host in plugin.declared_on if host not in plugin.works_on]
    lines = {"Declares": declared, "Works on": ", ".join(plugin.works_on) or "none, as far as was seen"}
    if plugin.engines and overclaimed:
        lines["Declares"] += f", which also admits {', '.join(overclaimed)}"
    for label, text in lines.items():
        page.paragraph(f"  {padded(label)}", text, lead_style="bold")
    if plugin.engines:
        page.line((f"  {padded('Write')}", "bold"), (f'"engines": {{ "dsh": "{plugin.engines}" }}', ""))
