"""The recipes' samples under causes that are given, so that no host is needed."""

from pathlib import Path

import pytest

from dshrig.checks.causes import Cause, Quote
from dshrig.diff.model import Diff
from dshrig.fix.draft import Draft
from dshrig.fix.job import Upgrade
from dshrig.fix.proof import Proof
from dshrig.fix.run import repair_of
from dshrig.fix.search import RECIPES, Outcome, proposals
from dshrig.gate.request import Request
from dshrig.reports.fix import summary
from dshrig.reports.model import Finding, PluginResult

SAMPLES = Path(__file__).resolve().with_name("samples")
DIFF = Diff(baseline="1.0.0", target="2.0.0", changes=[], not_compared=[])
UPGRADE = Upgrade(baseline=None, target=None, diff=DIFF)


def mends_of(sample, cause, *lines):
    fields = {"rule": "removed-member", "severity": "error", "message": "", "advice": "", "file": "index.js"}
    findings = [Finding(line=line, cause=cause, **fields) for line in lines]
    return proposals(Draft(SAMPLES / sample / "before"), findings, UPGRADE, [])


@pytest.mark.parametrize(
    ("sample", "method", "line"), [("settings-read", "get", 7), ("settings-store", "register", 8)]
)
def test_a_lost_method_of_the_settings_is_known_by_its_service(sample, method, line):
    def mended(owner):
        mends = mends_of(sample, Cause("loses", member=f"{owner}.{method}"), line)
        draft = Draft(SAMPLES / sample / "before").edited(one for mend in mends for one in mend.changes)
        return draft.changed.get("index.js")

    after = (SAMPLES / sample / "after/index.js").read_bytes()
    assert [mended(owner) for owner in ("settings", "Store")] == [after, None]


@pytest.mark.parametrize(
    ("sample", "said", "line", "is_risky"),
    [
        ("rpc-handle", 'cannot get property "webServer" without inject', 4, True),
        ("settings-store", "ctx.settings.register is not a function", 8, True),
        ("settings-read", "ctx.settings.get is not a function", 7, False),
    ],
)
def test_a_caution_is_told_once_and_only_for_a_mend_that_is_offered(sample, said, line, is_risky):
    mends = mends_of(sample, Cause("throws", error=Quote(said)), line, line)
    assert [mend.recipe for mend in mends] == [sample, sample]

    def cautions(offered, rejected):
        proof = Proof(
            Draft(SAMPLES / sample / "before"), PluginResult(name="a", version="1", verdict="pass"), ()
        )
        request = Request(plugins=(".",), baseline="1.0.0", target="2.0.0")
        repair = repair_of(Outcome(proof, offered, rejected, False, []), UPGRADE, request)
        return [one.removeprefix("Caution").strip() for one in summary(repair) if one.startswith("Caution")]

    assert cautions(mends, []) == ([RECIPES[sample].CAUTION] if is_risky else [])
    assert cautions([], mends) == []
