"""The search, against a gate that answers from a table."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from dshrig.reports.model import Finding, HostSummary, PluginResult, Report
from dshrig.upgrade.probing import first_working
from dshrig.upgrade.registry import Offer, Published
from dshrig.upgrade.search import Search, Unusable
from dshrig.upgrade.stopover import find_stopover

pytestmark = pytest.mark.quick


def error(rule="apply-failed", **fields):
    return Finding(id=rule, rule=rule, severity="error", message="It fails.", advice="Mend it.", **fields)


PASSES = {"verdict": "pass"}
FAILS = {"verdict": "regressed", "findings": [error()]}
REFUSED = {"verdict": "refused", "findings": [error("version-gate")], "works_if_admitted": True}
DEAD = {"verdict": "refused", "findings": [error("version-gate"), error("packaging", seen_on="both")]}
UNKNOWN = {"verdict": "unknown", "doubt": "It could not be used."}
STARVED = {"verdict": "broken", "never_loads": True, "findings": [error("pending-inject", seen_on="both")]}


def report_of(plugins):
    return Report(
        command="gate",
        baseline="1",
        target="9",
        plugins=plugins,
        hosts=[],
        checks=[],
        isolation=[],
        trials=0,
        seconds=0,
    )


def settle(table, marks=None):
    """`table` has each plugin's versions, oldest first. 1.0.0 is installed. An entry may ask who is there."""
    gates = []

    def gate(choices):
        gates.append(choices)
        present = {name: version for name in table if (version := choices.get(name, "1.0.0"))}
        entries = {name: table[name][version] for name, version in present.items()}
        if unusable := [name for name, entry in entries.items() if entry is None]:
            raise Unusable(unusable)
        return report_of(
            [
                PluginResult(name=name, version=present[name], **(one(present) if callable(one) else one))
                for name, one in entries.items()
            ]
        )

    def offer(name):
        others = (version for version in table[name] if version != "1.0.0")
        return Offer(tuple(Published(version, **(marks or {}).get(version, {})) for version in others))

    choices, final = Search(gate({}), table, offer).settle(gate)
    planned = {name: version for name in table if (version := choices.get(name, "1.0.0"))}
    assert {one.name: one.version for one in final.plugins} == planned
    return choices, [one for one in gates if one]


@given(st.integers(1, 200), st.data())
def test_the_version_that_brought_the_fix_is_found_in_few_tries(count, data):
    fixed, known = data.draw(st.integers(0, count - 1)), {}
    line = list(map(str, range(count)))
    while (version := first_working(line, known, 4)) not in known:
        known[version] = "works" if int(version) >= fixed else "fails"
    assert version == str(fixed)
    assert len(known) <= 2 + count.bit_length()


def test_a_stretch_that_works_is_found_though_the_newest_fails():
    versions = {f"1.{minor}.0": PASSES if 3 <= minor <= 8 else FAILS for minor in range(13)}
    assert settle({"a": versions})[0] == {"a": "1.3.0"}


def test_the_search_is_bounded_and_ends_in_removal():
    choices, gates = settle({"a": {f"1.{minor}.0": FAILS for minor in range(50)}})
    assert (choices, len(gates)) == ({"a": None}, 5)


def test_plugins_share_their_gates_and_healthy_ones_are_left_alone():
    versions = {"1.0.0": FAILS, "1.1.0": FAILS, "1.2.0": PASSES}
    old = {"verdict": "broken", "findings": [error(seen_on="both")]}
    others = {
        name: {"1.0.0": one, "2.0.0": PASSES} for name, one in zip("cde", (PASSES, UNKNOWN, old), strict=True)
    }
    choices, gates = settle({"a": versions, "b": versions, **others})
    assert (choices, len(gates)) == ({"a": "1.2.0", "b": "1.2.0"}, 2)


@pytest.mark.parametrize(
    ("versions", "marks", "chosen"),
    [
        ({"1.0.0": REFUSED, "1.1.0": PASSES}, {}, "1.1.0"),
        ({"1.0.0": REFUSED, "1.1.0": FAILS}, {}, "1.0.0"),
        ({"1.0.0": FAILS, "1.1.0": REFUSED}, {"1.1.0": {"admits_target": False}}, "1.1.0"),
        ({"1.0.0": FAILS, "1.1.0": REFUSED, "1.2.0": PASSES}, {"1.1.0": {"admits_target": False}}, "1.2.0"),
        ({"1.0.0": FAILS, "1.1.0": PASSES, "1.2.0": PASSES}, {"1.1.0": {"is_deprecated": True}}, "1.2.0"),
        ({"1.0.0": FAILS, "1.1.0-rc.1": PASSES, "1.1.0": PASSES}, {}, "1.1.0"),
        ({"1.0.0": FAILS, "1.1.0": FAILS, "2.0.0-rc.1": PASSES}, {}, "2.0.0-rc.1"),
        ({"0.8.0": PASSES, "0.9.0": PASSES, "1.0.0": FAILS, "1.1.0": FAILS}, {}, "0.9.0"),
        ({"1.0.0": FAILS, "1.1.0": None, "1.2.0": PASSES}, {}, "1.2.0"),
        ({"1.0.0": FAILS, "1.1.0": UNKNOWN}, {}, None),
        ({"1.0.0": FAILS, "1.1.0": STARVED}, {}, None),
        ({"1.0.0": DEAD}, {}, None),
        ({"1.0.0": DEAD | {"contributions": {"tool": ["search"]}}}, {}, "1.0.0"),
        ({"1.0.0": REFUSED | {"findings": [error("version-gate"), error()]}}, {}, None),
    ],
)
def test_the_order_of_remedies(versions, marks, chosen):
    assert settle({"a": versions}, marks)[0] == {"a": chosen}


def test_what_needs_a_removed_plugin_goes_too():
    def consumer(present):
        return UNKNOWN if "provider" in present else STARVED

    choices, _ = settle({"provider": {"1.0.0": FAILS}, "consumer": {"1.0.0": consumer}})
    assert choices == {"provider": None, "consumer": None}


def test_a_version_is_not_blamed_for_the_one_on_trial_beside_it():
    def consumer(present):
        return PASSES if present["provider"] == "1.2.0" else UNKNOWN

    provider = {"1.0.0": FAILS, "1.1.0": FAILS, "1.2.0": PASSES}
    choices, _ = settle({"provider": provider, "consumer": {"1.0.0": FAILS, "1.1.0": consumer}})
    assert choices == {"provider": "1.2.0", "consumer": "1.1.0"}


def clashing(other, version):
    clash = {"verdict": "regressed", "findings": [error(together_with=[other])]}
    return lambda present: clash if present.get(other) == version else PASSES


def test_of_two_that_clash_one_stays():
    table = {"a": {"1.0.0": clashing("b", "1.0.0")}, "b": {"1.0.0": clashing("a", "1.0.0")}}
    assert settle(table)[0] == {"b": None}


def test_a_version_that_breaks_a_healthy_plugin_yields():
    table = {"a": {"1.0.0": FAILS, "1.1.0": PASSES, "1.2.0": PASSES}, "b": {"1.0.0": clashing("a", "1.1.0")}}
    assert settle(table)[0] == {"a": "1.2.0"}


def test_one_plugin_rules_releases_out_and_only_a_whole_gate_clears_one():
    breaks_at, asked = {"a": 6, "b": 4}, []

    def gate(release, only):
        asked.append((release, only))
        plugins = [
            PluginResult(name=name, version="1", **(FAILS if int(release) >= since else PASSES))
            for name, since in breaks_at.items()
            if only in (None, name)
        ]
        hosts = [HostSummary(role="target", requested=release, problem="No." if release == "2" else None)]
        unjudged = [] if only else [PluginResult(name="c", version="1", **UNKNOWN)]
        return replace(report_of([*plugins, *unjudged]), hosts=hosts)

    found = find_stopover(gate("9", None), list("2345678"), gate)
    assert (found.version, found.unjudged) == ("3", ["c"])
    assert [release for release, only in asked if only is None] == ["9", "3", "5"]
