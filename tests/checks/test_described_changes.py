"""Cases of the accuracy corpus, for the kinds of break that no sample can show among the others."""

import pytest
from benchmarks.accuracy.__main__ import gate
from benchmarks.accuracy.corpus import read_corpus

pytestmark = [pytest.mark.real_host, pytest.mark.sweep]

RULES = {
    "terminal-environment": "lacking-method",
    "stats-entry": "browser-slot",
    "ptc-dispatch-events": "removed-api",
    "optional-packages": "invalid-config",
    "subagent-persona": "apply-failed",
}


@pytest.mark.parametrize("name", RULES)
def test_the_old_form_is_caught_and_its_twin_is_not(name):
    changes = [change for change in read_corpus().changes if change.id == name]
    old, new = (gate(changes, side)[name] for side in ("old", "new"))
    assert old.verdict == "regressed"
    assert RULES[name] in [one.rule for one in old.findings if one.severity == "error"]
    assert new.verdict in ("pass", "fixed")
