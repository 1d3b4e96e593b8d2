"""What the outcomes of made-up calls mean for a verdict, and for the count of what was used."""

import json
from dataclasses import replace
from itertools import cycle

import pytest

from dshrig.checks.scenarios.result import INVALID_OUTPUT
from dshrig.config.model import Config
from dshrig.inputs.manifest import Manifest
from dshrig.plugins.patch import PatchRow
from dshrig.plugins.plugin import Plugin
from dshrig.trial.observation import Contribution, Observation, Row

PLUGIN = Plugin(
    name="mine",
    manifest=Manifest({"name": "mine"}, "{}", has_bom=False),
    bundles=("mine",),
    rows=(PatchRow("row", "mine", True, "cordis.patch.yml", 1, {}, False),),
)
FRAME = {"path": "node_modules/mine/index.js", "line": 7}
ERROR = {"name": "TypeError", "message": "x is not a function", "rows": ["row"], "frames": [FRAME]}


def host(*outcomes):
    """The tool `notes` has the next of these outcomes in each boot."""
    upcoming = cycle(outcomes)

    def boot(_trial):
        use = {"kind": "tool", "name": "notes", "rows": ["row"], "given": {}, "outcome": next(upcoming)}
        if use["outcome"] == "breaks":
            use |= {"outcome": "failed", "code": INVALID_OUTPUT}
        return Observation(
            ending="ready",
            rows=(Row(rows=("row",), module="mine", state="active"),),
            contributions=(Contribution(kind="tool", name="notes", rows=("row",)),),
            stages={"calls": {"uses": [use | {"error": ERROR if use["outcome"] == "failed" else None}]}},
        )

    return boot


@pytest.mark.parametrize(
    ("before", "after", "verdict", "errors", "used"),
    [
        (["worked"], ["worked"], "pass", [], True),
        (["worked"], ["failed"], "regressed", [("call-failed", 7)], False),
        (["failed"], ["failed"], "unknown", [], False),
        (["declined"], ["declined"], "unknown", [], False),
        (["worked", "failed"], ["failed"], "flaky", [("call-failed", 7)], False),
    ],
)
def test_a_call_is_judged_by_difference(simulator, before, after, verdict, errors, used):
    result = simulator.scripted({"1": host(*before), "2": host(*after)}, (PLUGIN,))[PLUGIN]
    assert result.verdict == verdict
    assert [(one.rule, one.line) for one in result.findings if one.severity == "error"] == errors
    assert [(one.name, one.unused is None) for one in result.surfaces] == [("notes", used)]


@pytest.mark.parametrize(("pattern", "verdict"), [("no*", "pass"), ("not", "unknown"), ("n.tes", "unknown")])
def test_what_is_excluded_need_not_be_used(simulator, pattern, verdict):
    results = simulator.scripted({"1": host("untried")}, (PLUGIN,), config=Config(excluded=(pattern,)))
    assert results[PLUGIN].verdict == verdict


@pytest.mark.parametrize(
    ("pattern", "excluded", "kept"),
    [
        ("/deploy", ["deploy", "/deploy", "/deploy*"], ["deploys", "/deploy/now"]),
        ("/admin/*", ["/admin", "/admin*", "/admin/wipe"], ["/administer"]),
        ("a.b (c)", ["a.b (c)"], ["axb (c)", "/a.b (c)"]),
    ],
)
def test_a_name_may_be_excluded_as_it_is_typed(pattern, excluded, kept):
    assert list(filter(Config(excluded=(pattern,)).excludes, excluded + kept)) == excluded


@pytest.mark.parametrize(
    ("before", "admitted", "verdict", "named"),
    [
        ("worked", ">=1.0.0", "regressed", [("2.0.0",)]),
        ("breaks", ">=1.0.0", "broken", [("1.0.0", "2.0.0")]),
        ("worked", None, "regressed", []),
    ],
)
def test_a_failure_on_an_admitted_target_is_told_so(simulator, before, admitted, verdict, named):
    manifest = {"name": "mine"} | ({"engines": {"dsh": admitted}} if admitted else {})
    plugin = replace(PLUGIN, manifest=Manifest(manifest, json.dumps(manifest), has_bom=False))
    hosts = {"1.0.0": host(before), "2.0.0": host("breaks")}
    result = simulator.scripted(hosts, (plugin,))[plugin]
    assert result.verdict == verdict
    assert [one.cause.names for one in result.findings if one.rule == "declared-range"] == named
