from pathlib import Path

import pytest
from msgspec.structs import replace

from dshrig.reports.json_file import read_report
from dshrig.reports.model import Check, Finding, HostSummary, PluginResult


@pytest.fixture(scope="session")
def stored():
    """A made-up report of fifteen plugins with every verdict. As proof that format 1 opens, it is frozen."""
    return Path(__file__).with_name("format-1.json")


@pytest.fixture(scope="session")
def report(stored):
    return read_report(stored)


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
