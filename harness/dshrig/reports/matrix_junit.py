"""A matrix for CI servers: one test case a cell."""

from pathlib import Path
from xml.etree.ElementTree import Element

from dshrig.reports import wording
from dshrig.reports.junit import add_element, add_properties, new_suite, write_suite
from dshrig.reports.matrix import Cell, Matrix
from dshrig.reports.matrix_terminal import conclusion


def write_matrix_junit(matrix: Matrix, path: Path) -> None:
    suite = new_suite(f"matrix {matrix.shard or ''}".rstrip())
    values = {f"engines.{plugin.name}": plugin.engines for plugin in matrix.plugins if plugin.engines}
    if matrix.profile:
        values |= {"profile": matrix.profile.name, "profile.works_on": " ".join(matrix.profile.works_on)}
    values |= {f"check.{one.rule}": f"not run: {one.reason}" for one in matrix.checks if not one.ran}
    values |= {f"note.{number}": note for number, note in enumerate(matrix.notes, 1)}
    add_properties(suite, values.items())
    for cell in matrix.cells:
        _add_cell(suite, cell)
    add_element(suite, "system-out", conclusion(matrix))
    write_suite(suite, matrix.seconds, path)


def _add_cell(suite: Element, cell: Cell) -> None:
    case = add_element(suite, "testcase", classname=cell.plugin, name=cell.host)
    findings = wording.errors_first(cell.findings)
    causes = [*filter(None, [cell.reason]), *(found.message for found in findings)]
    summary = ": ".join([cell.verdict, *causes[:1]])
    details = "\n\n".join([cell.reason or cell.verdict, *map(wording.finding_text, findings)])
    if cell.verdict == "pass":
        add_element(case, "system-out", details)
    else:
        add_element(case, "failure" if cell.fails else "error", details, type=cell.verdict, message=summary)
