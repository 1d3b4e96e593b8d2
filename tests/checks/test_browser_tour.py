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


@pytest.fixture
def visit_busy(monkeypatch):
    observations, run = [], Runner.run

    def spy(runner, trial):
        observations.append(run(runner, trial))
        return observations[-1]

    def visit(host, **options):
        request = Request(plugins=("sample:client-busy",), baseline=None, target=host, rerun=True, **options)
        return run_gate(request), observations[0].stage(NAME, Visit)

    monkeypatch.setattr(Runner, "run", spy)
    return visit


@pytest.mark.parametrize("host", ["0.2.1-rc.2", *OLDER])
def test_all_is_used_past_controls_that_reload_and_leave(host, visit_busy):
    report, visit = visit_busy(host)
    assert [(one.verdict, one.findings) for one in report.plugins] == [("pass", [])]
    assert len(visit.surfaces) == 10
    assert {one.name: one.unused for one in visit.surfaces if one.unused} == {
        "tool.call.toolview: sample_uncalled": "not-shown"
    }
    assert {"No mood is set", "Fill in the form first"} <= {error.fault.message for error in visit.errors}
    assert any(step.endswith("Name 1") for step in visit.steps)


def test_no_control_is_used_outside_the_sandbox(visit_busy):
    _, visit = visit_busy("0.2.1-rc.2", sandbox=False)
    assert [step for step in visit.steps if step.startswith("use ")] == []
    assert {one.name for one in visit.surfaces if one.unused == "unconfined"} == {"sample-mood"}
