import os
import subprocess
import sys
from dataclasses import replace

import pytest

from dshrig.gate.evidence import Question
from dshrig.gate.judge import judge
from dshrig.reports.model import Report
from dshrig.trial.observation import Row

THROWS = {"fault": "throws"}
ONCE = {"fault": "throws", "in_boots": (1,)}
REFUSED = {"refused": True}


@pytest.mark.parametrize("neighbours", [{}, {"ok": {}}], ids=["alone", "in-company"])
@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ({}, {}, "pass"),
        ({}, THROWS, "regressed"),
        ({}, {"fault": "kills"}, "regressed"),
        ({}, {"tools": ()}, "regressed"),
        (THROWS, THROWS | {"line": 9}, "regressed"),
        (REFUSED, REFUSED | THROWS, "regressed"),
        ({}, REFUSED, "refused"),
        (THROWS, REFUSED | THROWS, "refused"),
        (THROWS, THROWS, "broken"),
        (REFUSED, REFUSED, "broken"),
        (THROWS, {}, "fixed"),
        (REFUSED, {}, "fixed"),
        ({}, ONCE, "flaky"),
        (ONCE, {}, "flaky"),
        (ONCE, THROWS | {"line": 9}, "regressed"),
        ({"disabled": True}, {"disabled": True}, "unknown"),
    ],
)
def test_the_verdict_table(simulator, aborts, neighbours, before, after, verdict):
    results, _ = simulator.gate({"a": before} | neighbours, {"a": after}, aborts=aborts)
    assert results.pop("a").verdict == verdict
    assert all(result.verdict == "pass" for result in results.values())


@pytest.mark.parametrize(
    ("conduct", "verdict"),
    [({}, "pass"), ({"wants": "db"}, "pass"), (THROWS, "broken"), (REFUSED, "broken"), (ONCE, "flaky")],
)
def test_the_verdicts_of_check(simulator, aborts, conduct, verdict):
    assert simulator.check({"a": conduct}, aborts=aborts)["a"].verdict == verdict


@pytest.mark.parametrize(
    ("conduct", "never_loads"),
    [(THROWS, True), ({"fault": "kills"}, True), (REFUSED, True), ({"nested_part_throws": True}, False)],
)
def test_a_plugin_that_loads_on_neither_host_is_not_compared(simulator, aborts, conduct, never_loads):
    result = simulator.gate({"a": conduct}, {}, aborts=aborts)[0]["a"]
    assert (result.verdict, result.never_loads) == ("broken", never_loads)
    fields = {"hosts": [], "checks": [], "isolation": [], "trials": 0, "seconds": 0}
    report = Report(command="gate", baseline="1", target="2", plugins=[result], **fields)
    assert report.exit_code == (3 if never_loads else 0)


def test_a_fault_keeps_its_id_on_any_host_and_another_fault_has_another(simulator, aborts):
    def ids(results):
        return {found.line: found.id for found in results["a"].findings}

    gated = ids(simulator.gate({"a": THROWS}, {"a": THROWS | {"line": 9}}, aborts=aborts)[0])
    assert gated[1] != gated[9]
    assert ids(simulator.check({"a": THROWS}, aborts=not aborts)) == {1: gated[1]}


def test_an_id_is_the_same_in_any_process():
    code = (
        "from dshrig.gate.judge import Key, finding_id; from dshrig.trial.observation import Frame;"
        "print(finding_id(Key('r', (frozenset('abcdefgh'), Frame('\\ud800', 1), None))))"
    )
    first, second = (
        subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    )
    assert first == second


@pytest.mark.parametrize(
    ("conduct", "works"),
    [({}, True), (THROWS, False), (ONCE, None), ({"imports": "@deepseek-ai/kit"}, None)],
)
def test_only_a_sure_trial_says_whether_a_refused_plugin_works(simulator, conduct, works):
    host = {"aborts": False, "unshipped": ["@deepseek-ai/kit"]}
    gated, _ = simulator.gate({"a": {}}, {"a": REFUSED | conduct}, **host)
    for result in (gated["a"], simulator.check({"a": REFUSED | conduct}, **host)["a"]):
        assert (result.works_if_admitted, result.doubt is None) == (works, works is not None)


def test_a_refused_plugin_is_not_said_to_work_when_the_baseline_was_unsteady(simulator):
    results, _ = simulator.gate({"a": ONCE}, {"a": REFUSED}, aborts=False)
    assert (results["a"].verdict, results["a"].works_if_admitted) == ("refused", None)


def test_a_regression_keeps_its_doubt_and_marks_what_did_not_repeat(simulator):
    results, _ = simulator.gate({"a": {}}, {"a": ONCE | {"nested_part_throws": True}}, aborts=False)
    assert (results["a"].verdict, bool(results["a"].doubt)) == ("regressed", True)
    assert {found.line: found.flaky for found in results["a"].findings} == {1: True, 99: False}


def test_a_note_that_becomes_an_error_is_new(simulator):
    conclusion = simulator.ask({"a": THROWS}, {"a": THROWS}, aborts=False)[0].conclusion
    ((plugin, (before, _)),) = conclusion.standings.items()
    before.problems = {key: replace(fault, severity="note") for key, fault in before.problems.items()}
    result = judge(Question(sides=(), plugins=(plugin,), subjects=(plugin,)), conclusion)[plugin]
    assert (result.verdict, [found.seen_on for found in result.findings]) == ("regressed", ["target"])


def test_findings_say_on_which_host_they_show(simulator, aborts):
    results, _ = simulator.gate({"a": THROWS}, {"a": THROWS | {"line": 9}}, aborts=aborts)
    assert [(found.severity, found.line, found.seen_on) for found in results["a"].findings] == [
        ("error", 9, "target"),
        ("note", 1, "baseline"),
    ]


@pytest.mark.parametrize(
    ("conduct", "outcome"),
    [({}, "shows no error"), (THROWS, "fails as well"), ({"imports": "@deepseek-ai/kit"}, "lacks")],
)
def test_a_refusal_says_what_happens_when_it_is_let_through(simulator, conduct, outcome):
    results, _ = simulator.gate(
        {"a": {}}, {"a": REFUSED | conduct}, aborts=False, unshipped=["@deepseek-ai/kit"]
    )
    assert results["a"].verdict == "refused"
    assert outcome in results["a"].reason


@pytest.mark.parametrize(("unshipped", "verdict"), [(["@deepseek-ai/kit"], "unknown"), ([], "broken")])
def test_a_package_that_only_this_build_lacks_is_no_fault(simulator, aborts, unshipped, verdict):
    results = simulator.check({"a": {"imports": "@deepseek-ai/kit"}}, aborts=aborts, unshipped=unshipped)
    assert results["a"].verdict == verdict


@pytest.mark.parametrize(("service", "verdict"), [("picker", "unknown"), ("other", "broken")])
def test_a_service_that_the_host_itself_misses_is_no_fault(simulator, aborts, service, verdict):
    gap = Row(rows=("ui",), module="ui", state="pending", waiting_for=("picker",))
    results = simulator.check({"a": {"needs": (service,)}}, aborts=aborts, disabled_rows=(gap,))
    assert results["a"].verdict == verdict


@pytest.mark.parametrize(("before", "after"), [({}, THROWS), (THROWS, {})])
def test_a_borrowed_dependency_is_no_change_between_hosts(simulator, aborts, before, after):
    lends = {"installs": "left-pad"}
    conduct = {"borrower": {"imports": "left-pad"}, "lender": lends | before}
    results, _ = simulator.gate(conduct, {"lender": lends | after}, aborts=aborts)
    assert results["borrower"].verdict == "broken"
    assert [(found.rule, found.seen_on) for found in results["borrower"].findings] == [("packaging", "both")]
