"""How far a visit gets in each host's real web UI."""

import pytest

from dshrig.checks.browser.result import NAME, Visit
from dshrig.gate.request import Request
from dshrig.gate.run import run_gate
from dshrig.gate.runner import Runner

pytestmark = pytest.mark.real_host

OLDER = [
    pytest.param(host, marks=pytest.mark.sweep) for host in ("npm:0.1.0-rc.8", "0.1.2-rc.1", "0.1.5-rc.1")
]


@pytest.mark.parametrize("host", ["0.2.1-rc.2", *OLDER])
def test_all_is_used_past_controls_that_reload_and_leave(host, monkeypatch):
    observations, run = [], Runner.run

    def spy(runner, trial):
        observations.append(run(runner, trial))
        return observations[-1]

    monkeypatch.setattr(Runner, "run", spy)
    report = run_gate(Request(plugins=("sample:client-busy",), baseline=None, target=host, rerun=True))
    visit = observations[0].stage(NAME, Visit)
    assert [(one.verdict, one.findings) for one in report.plugins] == [("pass", [])]
    assert len(visit.surfaces) == 10
    assert {one.name: one.unused for one in visit.surfaces if one.unused} == {
        "tool.call.toolview: sample_uncalled": "not-shown"
    }
    assert {"No mood is set", "Fill in the form first"} <= {error.fault.message for error in visit.errors}
    assert any(step.endswith("Name 1") for step in visit.steps)


def test_no_control_is_used_outside_the_sandbox():
    request = Request(
        plugins=("sample:client-dead-button",), baseline=None, target="0.2.1-rc.2", sandbox=False
    )
    [plugin] = run_gate(request).plugins
    assert (plugin.verdict, plugin.findings) == ("pass", [])
