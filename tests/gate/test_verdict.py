import pytest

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


def test_findings_say_on_which_host_they_show(simulator, aborts):
    results, _ = simulator.gate({"a": THROWS}, {"a": THROWS | {"line": 9}}, aborts=aborts)
    assert [(found.severity, found.line, found.seen_on) for found in results["a"].findings] == [
        ("error", 9, "target"),
        ("note", 1, "baseline"),
    ]


@pytest.mark.parametrize(
    ("conduct", "outcome"),
    [({}, "loads with no error"), (THROWS, "fails as well"), ({"imports": "@deepseek-ai/kit"}, "lacks")],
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
