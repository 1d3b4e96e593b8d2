import pytest

TWO_TOOLS = {"tools": ("main", "extra")}


@pytest.fixture
def gate(simulator, aborts):
    return lambda before, after: simulator.gate(before, after, aborts=aborts)


def verdicts(results):
    return {name: result.verdict for name, result in results.items()}


def test_twenty_healthy_plugins_cost_one_boot_a_host(gate):
    results, boots = gate({f"ok{number}": {} for number in range(20)}, {})
    assert (set(verdicts(results).values()), boots) == ({"pass"}, (1, 1))


def test_each_loss_is_repeated_apart_on_both_hosts(gate):
    results, boots = gate({"a": TWO_TOOLS, "b": TWO_TOOLS, "ok": {}}, {"a": {}, "b": {}})
    assert (verdicts(results), boots) == ({"a": "regressed", "b": "regressed", "ok": "pass"}, (3, 3))


@pytest.mark.parametrize("neighbour", [{}, {"fault": "throws"}])
def test_a_loss_that_does_not_repeat_is_flaky(gate, aborts, neighbour):
    boot = 2 if neighbour and aborts else 1
    results, _ = gate({"a": {}, "other": {}}, {"a": {"tool_absent_in_boots": (boot,)}, "other": neighbour})
    assert results["a"].verdict == "flaky"


def test_a_tool_that_only_comes_later_is_not_lost(gate):
    results, _ = gate({"a": TWO_TOOLS}, {"a": {"late_tool": "extra"}})
    assert (results["a"].verdict, results["a"].findings) == ("pass", [])
    assert results["a"].contributions == {"tool": ["a_extra", "a_main"]}


def test_a_failure_in_the_repeat_does_not_explain_a_loss_away(gate):
    results, _ = gate({"a": TWO_TOOLS}, {"a": {"late_tool": "extra", "fault": "throws", "in_boots": (2,)}})
    assert results["a"].verdict == "flaky"


def test_a_broken_plugin_that_also_loses_a_tool_has_regressed(gate):
    broken = {"nested_part_throws": True}
    results, _ = gate({"a": TWO_TOOLS | broken, "ok": {}}, {"a": broken})
    assert results["a"].verdict == "regressed"
    assert {(found.rule, found.seen_on) for found in results["a"].findings} == {
        ("apply-failed", "both"),
        ("lost-contribution", "target"),
    }


@pytest.mark.parametrize("use", [{"needs": ("db",)}, {"wants": "db"}, {"tool_for": "store"}])
@pytest.mark.parametrize("fault", ["throws", "crashes", "kills", "damages"])
def test_the_user_of_a_provider_that_now_fails_is_unknown(gate, use, fault):
    before = {"user": use, "store": {"provides": "db"}, "ok": {}}
    results, _ = gate(before, {"store": {"provides": "db", "fault": fault}})
    assert verdicts(results) == {"user": "unknown", "store": "regressed", "ok": "pass"}
    assert "store" in results["user"].reason
    assert not results["user"].findings


def test_the_user_of_a_provider_that_is_now_refused_is_unknown(gate):
    before = {"user": {"needs": ("db",)}, "store": {"provides": "db"}}
    results, _ = gate(before, {"store": {"provides": "db", "refused": True}})
    assert verdicts(results) == {"user": "unknown", "store": "refused"}


def test_a_loss_is_found_beside_one_that_kills_the_baseline(gate):
    results, _ = gate({"a": TWO_TOOLS, "cured": {"fault": "kills"}}, {"a": {}, "cured": {}})
    assert verdicts(results) == {"a": "regressed", "cured": "fixed"}


def test_a_part_that_serves_a_neighbour_is_not_lost_by_a_trial_apart(gate):
    results, _ = gate(
        {"a": {"tool_for": "ok"}, "ok": {}}, {"a": {"tool_for": "ok", "nested_part_throws": True}}
    )
    assert [found.rule for found in results["a"].findings] == ["apply-failed"]
