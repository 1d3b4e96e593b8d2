"""Every rule on real hosts: a faulty sample must trip it, and a near miss must not."""

import functools
import json
from pathlib import Path

import pytest
from msgspec.structs import replace

from dshrig.checks.browser import finder
from dshrig.checks.registry import RULES
from dshrig.config.read import read_config
from dshrig.gate.request import Request
from dshrig.gate.run import run_gate
from dshrig_fixtures.samples import sample_names

pytestmark = pytest.mark.real_host

BASELINE, TARGET = "0.1.2-rc.1", "0.2.1-rc.2"
OLDER = [pytest.param(host, marks=pytest.mark.sweep) for host in ("npm:0.1.0-rc.8", BASELINE, "0.1.5-rc.1")]
PATCH = "cordis.patch.yml"

# By sample: its verdict, and each finding as severity, rule, file and line. `from` and `to` name other hosts.
EXPECTED = {
    path.stem: json.loads(path.read_bytes()) for path in Path(__file__).parent.glob("expected/*.json")
}
FAULTY = {name: expected for group in EXPECTED.values() for name, expected in sorted(group.items())}
# Each names its sample, and is left out of a run without it.
SCENARIOS = replace(read_config(Path(__file__).with_name("scenarios.toml")), overruled=True)
# These cost a timeout or a search each, so they are checked apart, beside one healthy plugin.
WRECKERS = {
    "spins": ("hang", "index.js"),
    "never-settles": ("hang", PATCH),
    "kills-host": ("host-broken", None),
    "disables-host-row": ("host-broken", None),
}
# A browser half slows every boot that it is in, and a failed turn may start a search of the company.
APART = ("browser", "turn", "calls", "trace")
HEALTHY = sorted(set(sample_names()) - FAULTY.keys() - WRECKERS.keys())


def gate(names, baseline=BASELINE, target=TARGET, **options):
    plugins = tuple(f"sample:{name}" for name in names)
    report = run_gate(Request(plugins=plugins, baseline=baseline, target=target, config=SCENARIOS, **options))
    return report, {plugin.name.removeprefix("dshrig-sample-"): plugin for plugin in report.plugins}


def errors(plugin):
    return [(found.rule, found.file, found.line) for found in plugin.findings if found.severity == "error"]


def company_of(name):
    """Samples with the same hosts share their boots, unless their file is kept apart."""
    group = next((group for group in APART if name in EXPECTED[group]), "load")
    return group, FAULTY[name].get("from", BASELINE), FAULTY[name].get("to", TARGET)


def home_of(near_miss):
    return "browser" if near_miss.startswith("client-") else "load", BASELINE, TARGET


@functools.cache
def gate_together(company):
    faulty = [name for name in FAULTY if company_of(name) == company]
    near_misses = [name for name in HEALTHY if home_of(name) == company]
    return gate(sorted([*faulty, *near_misses]), *company[1:])[1]


@pytest.fixture
def together():
    return gate_together(("load", BASELINE, TARGET))


def test_every_rule_has_a_faulty_sample():
    tripped = {found[1] for expected in FAULTY.values() for found in expected["findings"]}
    # These take a DSH home, which gate/test_home.py builds.
    tripped |= {"lost-setting", "stored-conversation"}
    assert tripped | {rule for rule, _ in WRECKERS.values()} == {rule.id for rule in RULES}


@pytest.mark.parametrize("name", sorted(FAULTY, key=company_of))
def test_a_faulty_sample_gets_its_findings_whatever_its_neighbours_do(name):
    plugin = gate_together(company_of(name))[name]
    # Any faulty sample with a range gets that note.
    shown = [one for one in plugin.findings if one.rule != "declared-range" or plugin.verdict == "fixed"]
    findings = [[found.severity, found.rule, found.file, found.line] for found in shown]
    assert (plugin.verdict, findings) == (FAULTY[name]["verdict"], FAULTY[name]["findings"])


@pytest.mark.parametrize("name", HEALTHY)
def test_a_near_miss_passes_among_faulty_neighbours(name):
    plugin = gate_together(home_of(name))[name]
    assert (plugin.verdict, plugin.findings) == ("pass", [])


def test_a_finding_says_where_a_symbol_moved(together):
    advice = together["removed-exports"].findings[1].advice
    assert "STRUCTURED_OUTPUT_TOOL from @deepseek-ai/dsh-subagent" in advice


def test_a_member_of_a_service_has_one_name_whether_or_not_the_code_ran():
    plugin = gate_together(company_of("service-member-twice"))["service-member-twice"]
    assert [found.cause.member for found in plugin.findings] == ["settings.get", "settings.get"]


def test_a_refusal_says_what_happens_when_the_plugin_is_let_through(together):
    assert "no error" in together["narrow-peer"].reason
    assert "fails" in together["narrow-peer-broken"].reason


def test_contributions_go_to_the_plugin_that_made_them(together):
    assert together["healthy"].contributions.keys() == {
        "tool",
        "route",
        "command",
        "prompt section",
        "service",
    }
    assert together["provides-service"].contributions == {"service": ["sampleCounter"]}
    assert len(together["late-tool"].contributions["tool"]) == 1


@pytest.mark.parametrize("name", WRECKERS)
def test_a_plugin_that_wrecks_the_host_is_named_and_its_neighbour_passes(name):
    report, plugins = gate(["healthy", name], baseline=None, timeout=6)
    assert [found[:2] for found in errors(plugins[name])] == [WRECKERS[name]]
    assert (plugins[name].verdict, plugins["healthy"].verdict, report.exit_code) == ("broken", "pass", 1)


@pytest.mark.parametrize("host", [TARGET, *OLDER])
def test_healthy_plugins_have_no_findings_from_a_host_to_itself(host, monkeypatch):
    if host == TARGET:
        # Most users have a whole browser and no headless shell.
        monkeypatch.setattr(finder, "_SHELLS", ())
    report, plugins = gate(HEALTHY, baseline=host, target=host)
    assert {name: (plugin.verdict, plugin.findings) for name, plugin in plugins.items()} == {
        name: ("pass", []) for name in HEALTHY
    }
    # One boot a host, one more without the sample that turns calls down, and one to reopen a conversation.
    # A sample with a part of the page that was not shown is tried once more on each host, alone.
    in_page = ("slot", "browser command")
    hidden = sum(any(use.unused and use.kind in in_page for use in one.surfaces) for one in plugins.values())
    assert report.exit_code == 0
    assert 5 <= report.trials <= 5 + 2 * hidden


def test_going_back_to_the_host_that_a_plugin_was_written_for_fixes_it():
    report, plugins = gate(["apply-throws"], baseline=TARGET, target=BASELINE)
    assert (plugins["apply-throws"].verdict, report.exit_code) == ("fixed", 0)
