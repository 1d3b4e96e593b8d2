import base64
from pathlib import Path

import pytest
from msgspec.structs import replace

from dshrig.checks.causes import Cause
from dshrig.diff.model import Change
from dshrig.reports.json_file import read_any
from dshrig.reports.matrix import Cell, HostChanges, Matrix, Support
from dshrig.reports.model import Check, Excerpt, Finding, HostSummary, PluginResult

PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


@pytest.fixture(scope="session")
def stored():
    """A made-up report of fifteen plugins with every verdict. As proof that format 1 opens, it is frozen."""
    return Path(__file__).parents[1] / "formats/1/every-verdict.json"


@pytest.fixture(scope="session")
def report(stored):
    return read_any(stored)


@pytest.fixture(scope="session")
def saying(report):
    """Build a report with the same text in every field that comes from outside."""

    def build(text):
        finding = Finding(rule="rule", severity="error", message=text, file=text, line=7, advice=text)
        plugin = PluginResult(name=text, version=text, verdict="regressed", reason=text, findings=[finding])
        return replace(
            report,
            target=text,
            plugins=[
                plugin,
                PluginResult(name=text, version="1", verdict="pass", contributions={text: ["a"]}),
            ],
            hosts=[HostSummary(role="target", requested=text, notes=[text], problem=text)],
            checks=[Check(rule="rule", description=text, ran=False, reason=text)],
            notes=[text],
        )

    return build


@pytest.fixture(scope="session")
def grid():
    """Build a matrix in which every second plugin breaks on the last two of four hosts."""

    def build(plugins, text="It fails"):
        hosts = ["0.1.0", "0.2.0", "0.3.0", "0.4.0"]
        names = [f"plugin-{number}" for number in range(plugins)]

        def cell(name, host):
            if name in names[1::2] or host in hosts[:2]:
                return Cell(plugin=name, host=host, verdict="pass")
            finding = Finding(
                rule="pending-inject",
                severity="error",
                message=f'{text} on {host}: the service "jobs" is gone.',
                file="index.js",
                line=2,
                excerpt=Excerpt(first_line=1, lines=["// 插件", text]),
                advice=text,
            )
            return Cell(plugin=name, host=host, verdict="broken", findings=[finding], screenshot=PIXEL)

        changes = [Change(subject="service", action="removed", name=name) for name in (text, "jobs")]
        return Matrix(
            hosts=[HostSummary(role="target", requested=host, version=host) for host in hosts],
            plugins=[
                Support(
                    name=name,
                    version="1.0.0",
                    declared="^0.1.0 || >=0.2.0",
                    declared_in="engines.dsh",
                    declared_on=hosts,
                    works_on=hosts if name in names[1::2] else hosts[:2],
                    engines=">=0.1.0" if name in names[1::2] else ">=0.1.0 <0.3.0",
                )
                for name in names
            ],
            cells=[cell(name, host) for name in names for host in hosts],
            host_changes=[HostChanges(baseline="0.2.0", target="0.3.0", changes=changes)],
            checks=[Check(rule="browser-load", description="It loads", ran=False, reason="No browser.")],
            isolation=["no network"],
            seconds=1.0,
        )

    return build


@pytest.fixture(scope="session")
def catalogue():
    """Build a catalogue on two hosts. Of each four plugins, two break, each by another change."""

    def build(plugins, service="jobs", names=None):
        old, new = "0.1.0", "0.2.0"
        names = names or [f"p{number}" for number in range(plugins)]
        errors = [
            ("pending-inject", Cause("waits", services=(service,))),
            ("removed-api", Cause("reads", missing="service-member", member="settings.register")),
        ]
        cells = []
        for number, name in enumerate(names):
            findings = [
                Finding(rule=rule, severity="error", message=f"Fault no-{number}-x.", advice="", cause=cause)
                for rule, cause in errors[number % 4 :][:1]
            ]
            verdict = "broken" if findings else "pass"
            cells.append(Cell(plugin=name, host=old, verdict="pass"))
            cells.append(Cell(plugin=name, host=new, verdict=verdict, findings=findings, compared_with=old))
        changes = [
            Change(subject="service", action="removed", name=service),
            Change(subject="service-member", action="removed", name="settings.register", member="register"),
        ]
        return Matrix(
            hosts=[HostSummary(role="target", requested=host, version=host) for host in (old, new)],
            plugins=[Support(name=name, version="1.0.0", spec=name) for name in names],
            cells=cells,
            host_changes=[HostChanges(baseline=old, target=new, changes=changes)],
            seconds=1.0,
        )

    return build
