"""What the outcomes of made-up calls mean for a verdict, and for the count of what was used."""

from itertools import cycle

import pytest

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
