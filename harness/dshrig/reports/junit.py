"""The report for CI servers: one test case a plugin."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from dshrig.reports import wording
from dshrig.reports.files import write_atomically
from dshrig.reports.inert import visible
from dshrig.reports.model import Plan, PluginResult, Report
from dshrig.reports.plan import Section, plan_sections


def write_junit(report: Report, path: Path) -> None:
    hosts = f"{report.baseline} to {report.target}" if report.baseline else report.target
    suite = new_suite(f"{report.command} {hosts}")
    add_properties(suite, _properties(report))
    for host in report.hosts:
        if host.problem:
            case = add_element(
                suite, "testcase", classname="dshrig.host", name=f"{host.role} {host.requested}"
            )
            add_element(case, "error", host.problem, type="host", message=host.problem)
    for plugin in wording.worst_first(report.plugins):
        _add_plugin(suite, report, plugin)
    if report.plan:
        _add_plan(suite, report.plan, plan_sections(report))
    add_element(suite, "system-out", wording.conclusion(report))
    write_suite(suite, report.seconds, path)


def new_suite(name: str) -> Element:
    return Element("testsuite", name=visible(f"dshrig {name}"))


def add_properties(suite: Element, values: Iterable[tuple[str, str]]) -> None:
    properties = add_element(suite, "properties")
    for name, value in values:
        add_element(properties, "property", name=name, value=value)


def write_suite(suite: Element, seconds: float, path: Path) -> None:
    root = Element("testsuites", name="dshrig")
    root.append(suite)
    tags = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    totals = {total: str(len(suite.findall(f".//{tag}"))) for total, tag in tags.items()}
    for element in (root, suite):
        element.attrib.update(totals, time=f"{seconds:.3f}")
    ElementTree.indent(root)
    write_atomically(path, ElementTree.tostring(root, encoding="utf-8", xml_declaration=True) + b"\n")


def add_element(parent: Element, tag: str, text: str = "", **attributes: str) -> Element:
    """All text must be made `visible`, because ElementTree writes characters that XML forbids."""
    element = ElementTree.SubElement(parent, tag, {key: visible(value) for key, value in attributes.items()})
    element.text = visible(text)
    return element


def _properties(report: Report) -> Iterator[tuple[str, str]]:
    for host in report.hosts:
        yield f"host.{host.role}", wording.host_label(host)
        notes = filter(None, (wording.mixed_versions(host), *host.notes))
        yield from ((f"host.{host.role}.note.{number}", note) for number, note in enumerate(notes, 1))
    for check in report.checks:
        not_run = f"not run: {check.reason}" if check.reason else "not run"
        yield f"check.{check.rule}", "ran" if check.ran else not_run
    yield "isolation", "; ".join(report.isolation) or "none"
    yield from ((f"note.{number}", note) for number, note in enumerate(report.notes, 1))
    yield "trials", str(report.trials)


def _add_plan(suite: Element, plan: Plan, sections: list[Section]) -> None:
    case = add_element(suite, "testcase", classname="dshrig.plan", name="plan")
    text = "\n\n".join(section.text for section in sections)
    if tag := {"by-hand": "failure", "unjudged": "error"}.get(plan.outcome):
        add_element(case, tag, text, type=plan.outcome, message=sections[0].title)
    else:
        add_element(case, "system-out", text)


def _add_plugin(suite: Element, report: Report, plugin: PluginResult) -> None:
    case = add_element(suite, "testcase", classname=f"dshrig.{report.command}", name=plugin.name)
    findings = wording.errors_first(plugin.findings)
    cause = plugin.reason or (findings[0].message if findings else None)
    summary = f"{plugin.verdict}: {cause}" if cause else plugin.verdict
    details = "\n\n".join(
        [
            f"{plugin.name} {plugin.version}: {plugin.verdict}",
            *([plugin.reason] if plugin.reason else []),
            *map(wording.finding_text, findings),
            *wording.host_uses(plugin),
            *(f"Not used: {sentence}" for sentence in wording.unused(plugin.surfaces)),
            *(f"Screenshot: {path}" for path in wording.screenshots(plugin)),
        ]
    )
    if report.fails(plugin):
        add_element(case, "failure", details, type=plugin.verdict, message=summary)
    elif plugin.is_unjudged:
        add_element(case, "error", details, type=plugin.verdict, message=summary)
    elif plugin.verdict == "broken":
        add_element(case, "skipped", details, message=f"No regression, but already {summary}")
    else:
        add_element(case, "system-out", details)
