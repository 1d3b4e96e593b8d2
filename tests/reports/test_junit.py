from xml.etree import ElementTree

import pytest
from msgspec.structs import replace

from dshrig.reports.junit import write_junit
from dshrig.reports.model import HostSummary


@pytest.fixture
def suite_of(tmp_path):
    def parse(report):
        write_junit(report, tmp_path / "junit.xml")
        return ElementTree.parse(tmp_path / "junit.xml").find("testsuite")

    return parse


@pytest.mark.parametrize(("command", "broken"), [("gate", "skipped"), ("check", "failure")])
def test_each_verdict_has_its_outcome(report, suite_of, command, broken):
    suite = suite_of(replace(report, command=command))
    outcomes = dict.fromkeys(["regressed", "refused", "flaky"], "failure")
    outcomes |= {"unknown": "error", "broken": broken, "fixed": "system-out", "pass": "system-out"}
    assert {case.get("name"): [child.tag for child in case] for case in suite.iter("testcase")} == {
        plugin.name: [outcomes[plugin.verdict]] for plugin in report.plugins
    }


def test_totals_properties_and_details(report, suite_of):
    suite = suite_of(report)
    assert [suite.get(total) for total in ("tests", "failures", "errors", "skipped")] == ["15", "4", "1", "1"]
    properties = {item.get("name"): item.get("value") for item in suite.iter("property")}
    assert properties["check.bom"] == "ran"
    assert properties["check.client-boot"] == "not run: No browser is installed."
    assert properties["host.target"] == "0.1.2-rc.1 (pypi, Node 24.19.0)"
    assert "apiKey" in suite.find("testcase/skipped").get("message")
    assert "lib/index.js:3" in suite.find("testcase[@name='dsh-notes']/failure").text


def test_a_host_problem_is_an_error_even_with_no_plugins(report, suite_of):
    host = HostSummary(role="target", requested="latest", problem="No network.")
    suite = suite_of(replace(report, plugins=[], hosts=[host]))
    assert suite.get("errors") == "1"
    assert suite.find("testcase/error").get("message") == "No network."


def test_markup_stays_text(saying, suite_of):
    text = "]]></failure><a b='\"'>&amp; 缺"
    assert suite_of(saying(text)).find("testcase[failure]").get("name") == text


def test_characters_that_xml_forbids_are_spelled_out(saying, suite_of):
    forbidden = [*range(9), 11, 12, *range(14, 32), 0xD800, 0xDFFF, 0xFFFE, 0xFFFF]
    text = "".join(map(chr, forbidden))
    assert ascii(text)[1:-1] in suite_of(saying(text)).find("testcase/failure").text
