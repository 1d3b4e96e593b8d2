import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dshrig.config.model import Acceptance, Config
from dshrig.reports.sentences import message

FAULTS = ["throws", "throws-late", "crashes", "kills", "damages"]


def healthy(count):
    return {f"ok{number}": {} for number in range(count)}


@pytest.fixture(scope="session")
def run(simulator, aborts):
    def run(conduct, **host):
        answer, (boots,) = simulator.ask(conduct, aborts=aborts, **host)
        return {plugin.name: seen for plugin, (seen,) in answer.conclusion.standings.items()}, boots

    return run


def standing(seen):
    if seen.faults:
        return "flaky" if seen.unsteady >= seen.faults.keys() else "guilty"
    return "doubted" if seen.doubts else "clean"


def not_clean(standings):
    return {name: standing(seen) for name, seen in standings.items() if standing(seen) != "clean"}


def messages(seen):
    return " ".join(message(key.rule, problem) for key, problem in seen.problems.items())


def test_twenty_healthy_plugins_cost_one_boot(run):
    standings, boots = run(healthy(20))
    assert (len(standings), not_clean(standings), boots) == (20, {}, 1)


@pytest.mark.parametrize(("fault", "most"), [("throws", 3), ("crashes", 3), ("kills", 13), ("damages", 13)])
def test_one_culprit_among_sixteen_is_found_in_few_boots(run, fault, most):
    standings, boots = run(healthy(15) | {"bad": {"fault": fault}})
    assert not_clean(standings) == {"bad": "guilty"}
    assert boots <= most


def test_all_that_wait_in_vain_share_one_repeat(run, aborts):
    waiters = {f"waits{number}": {"needs": ("gone",)} for number in range(5)}
    standings, boots = run(healthy(2) | waiters)
    assert (not_clean(standings), boots) == (dict.fromkeys(waiters, "guilty"), 2 + aborts)


@pytest.mark.parametrize("fault", ["throws", "crashes"])
@pytest.mark.parametrize("others", [{}, healthy(3), {"bad": {"fault": "throws"}}])
def test_a_fault_that_shows_only_at_first_is_flaky(run, fault, others):
    standings, _ = run(others | {"shaky": {"fault": fault, "in_boots": (1,)}})
    assert not_clean(standings) == {"shaky": "flaky"} | ({"bad": "guilty"} if "bad" in others else {})


def test_one_death_by_chance_is_noted(run):
    standings, boots = run(healthy(15), dies_in_boots=(1,))
    assert (not_clean(standings), boots) == ({}, 5)
    assert all("out of memory" in messages(seen) for seen in standings.values())


def test_a_death_with_only_one_plugin_present_makes_it_flaky(run):
    assert not_clean(run(healthy(1), dies_in_boots=(1,))[0]) == {"ok0": "flaky"}


def test_two_deaths_that_cannot_be_traced_leave_all_in_doubt(run):
    assert not_clean(run(healthy(4), dies_in_boots=(1, 3))[0]) == dict.fromkeys(healthy(4), "doubted")


def test_a_death_during_the_retry_does_not_clear_the_culprit(run):
    assert not_clean(run(healthy(3) | {"bad": {"fault": "throws"}}, dies_in_boots=(2,))[0]) == {
        "bad": "guilty"
    }


@pytest.mark.parametrize("count", [1, 15])
def test_a_host_that_now_fails_empty_convicts_nobody(run, count):
    standings, boots = run(healthy(count), dies_in_boots=range(1, 500))
    assert not_clean(standings) == dict.fromkeys(healthy(count), "doubted")
    assert boots <= 10


def test_a_clash_names_the_partner(run):
    standings, _ = run(healthy(6) | {"touchy": {"fault": "throws", "beside": "ok4"}})
    assert not_clean(standings) == {"touchy": "guilty"}
    assert messages(standings["touchy"]).startswith("Only together with ok4. ")


def test_two_that_kill_the_host_only_together_are_both_named(run):
    standings, _ = run(healthy(6) | {"touchy": {"fault": "kills", "beside": "ok1"}})
    assert not_clean(standings) == {"touchy": "guilty", "ok1": "guilty"}
    assert messages(standings["ok1"]).startswith("Only together with touchy. ")


def test_a_fault_beside_a_guilty_neighbour_is_neither_blamed_nor_forgotten(run):
    standings, _ = run({"bad": {"fault": "throws"}, "touchy": {"fault": "throws", "beside": "bad"}, "ok": {}})
    assert not_clean(standings) == {"bad": "guilty", "touchy": "doubted"}


def test_a_fault_beside_one_that_damages_the_host_is_the_damagers(run):
    standings, _ = run(
        {"victim": {"fault": "throws", "beside": "bad"}, "bad": {"fault": "damages"}, "ok": {}}
    )
    assert not_clean(standings) == {"bad": "guilty"}


def test_the_victims_of_a_second_copy_cost_no_boot_each(run):
    victims = {f"victim{number}": {"fault": "throws", "beside": "bad"} for number in range(5)}
    standings, boots = run(victims | {"bad": {"fault": "damages", "installs": "@deepseek-ai/dsh-core"}})
    assert (not_clean(standings), boots) == ({"bad": "guilty"}, 2)


def test_a_consumer_is_not_blamed_for_a_provider_that_an_early_death_hid(run):
    conduct = {"user": {"needs": ("db",)}, "ok": {}, "bad": {"fault": "kills"}, "store": {"provides": "db"}}
    assert not_clean(run(conduct)[0]) == {"bad": "guilty"}


def test_a_provider_is_not_blamed_for_a_consumer_that_kills_the_host(run):
    conduct = {"user": {"needs": ("db",), "fault": "kills"}, "ok": {}, "store": {"provides": "db"}}
    assert not_clean(run(conduct)[0]) == {"user": "guilty"}


def test_a_consumer_is_not_blamed_for_a_provider_that_damages_the_host(run):
    conduct = {"user": {"needs": ("db",)}, "ok": {}, "store": {"provides": "db", "fault": "damages"}}
    assert not_clean(run(conduct)[0]) == {"user": "doubted", "store": "guilty"}


def test_a_need_that_shows_only_during_the_search_blames_nobody(run):
    conduct = {"store": {"provides": "db", "fault": "damages"}, "ok": {}, "user": {"needs": ("db",)}}
    standings, _ = run(conduct | {"bad": {"fault": "kills"}})
    assert not_clean(standings).items() >= {"store": "guilty", "bad": "guilty"}.items()
    assert all(fault.lacking for fault in standings["user"].faults.values())


@st.composite
def companies(draw, unsteady):
    names = [f"p{number}" for number in range(draw(st.integers(1, 9)))]
    conduct = {}
    for index, name in enumerate(names):
        fields = {"provides": f"from-{name}", "refused": draw(st.integers(0, 9)) == 9}
        if index and draw(st.booleans()):
            providers = draw(st.lists(st.sampled_from(names[:index]), min_size=1, max_size=2, unique=True))
            fields["needs"] = tuple(f"from-{provider}" for provider in providers)
        if draw(st.integers(0, 2)) == 2:
            fields["fault"] = draw(st.sampled_from(FAULTS))
            if unsteady:
                fields["wants"] = f"from-{draw(st.sampled_from(names))}"
                fields["beside"] = draw(st.none() | st.sampled_from(names))
                fields["in_boots"] = draw(st.none() | st.lists(st.integers(1, 5)).map(tuple))
        conduct[name] = fields
    return {name: conduct[name] for name in draw(st.permutations(names))}


def rests_on_a_fault(name, conduct):
    providers = [need.removeprefix("from-") for need in conduct[name].get("needs", ())]
    return any(
        "fault" in conduct[other] or conduct[other]["refused"] or rests_on_a_fault(other, conduct)
        for other in providers
    )


@settings(derandomize=True, deadline=None, max_examples=80)
@given(companies(unsteady=False))
def test_steady_faults_are_all_found_and_only_they(run, conduct):
    standings, _ = run(conduct)
    for name, fields in conduct.items():
        seen = standings[name]
        if not rests_on_a_fault(name, conduct):
            assert standing(seen) == ("guilty" if "fault" in fields else "clean"), name
        elif "fault" in fields:
            assert standing(seen) != "clean", name
        else:
            assert all(fault.lacking for fault in seen.faults.values()), name


@settings(derandomize=True, deadline=None, max_examples=80)
@given(companies(unsteady=True), st.lists(st.integers(1, 12), max_size=3))
def test_whatever_happens_all_are_judged_and_none_passes_unseen(run, conduct, deaths):
    standings, _ = run(conduct, dies_in_boots=deaths)
    assert standings.keys() == conduct.keys()
    for name, seen in standings.items():
        fields = conduct[name]
        if standing(seen) == "clean":
            assert seen.case.boot.sound
            assert [row.state for row in seen.case.rows] == ["active"]
            assert "fault" not in fields or fields["beside"] or fields["in_boots"] is not None


@settings(derandomize=True, deadline=None, max_examples=80)
@given(st.data(), companies(unsteady=False))
def test_an_upgrade_blames_exactly_the_plugins_that_it_breaks(simulator, aborts, data, after):
    for fields in after.values():
        fields["wants"] = data.draw(st.none() | st.sampled_from([f"from-{name}" for name in after]))
    before = {name: fields | {"fault": None, "refused": False} for name, fields in after.items()}
    results, _ = simulator.gate(before, after, aborts=aborts)
    for name, fields in after.items():
        if fields["refused"]:
            assert results[name].verdict == "refused", name
        elif "fault" in fields:
            assert results[name].verdict in ("regressed", "unknown"), name
        elif fields.get("needs") or fields["wants"]:
            assert results[name].verdict in ("pass", "unknown"), name
        else:
            assert results[name].verdict == "pass", name


def test_many_suspects_are_confirmed_in_few_boots(run):
    faulty = {f"bad{number}": {"fault": "throws"} for number in range(30)}
    standings, boots = run(healthy(5) | faulty)
    assert not_clean(standings) == dict.fromkeys(faulty, "guilty")
    assert boots <= 9


def test_sharing_a_boot_convicts_no_victim_of_another_suspect(run):
    faulty = {f"bad{number}": {"fault": "throws"} for number in range(8)}
    standings, _ = run(faulty | {"touchy": {"fault": "throws", "beside": "bad3"}})
    assert not_clean(standings) == dict.fromkeys(faulty, "guilty") | {"touchy": "doubted"}


def test_what_a_neighbour_kept_from_running_is_tried_without_it(run):
    standings, boots = run(healthy(6) | {"policy": {"hinders": True}, "hook": {"nested_part_throws": True}})
    assert (not_clean(standings), boots) == ({"hook": "guilty"}, 3)


def test_what_cannot_be_attributed_is_traced_and_never_passes(simulator, aborts):
    results, _ = simulator.gate(healthy(6), {"ok4": {"is_untraceable": True}}, aborts=aborts)
    assert {name: one.verdict for name, one in results.items() if one.verdict != "pass"} == {"ok4": "unknown"}


LONERS = [
    *({"fault": fault} for fault in FAULTS),
    *({}, {"tools": ()}, {"nested_part_throws": True}, {"needs": ("gone",)}, {"refused": True}),
    *({"imports": "left-pad"}, {"installs": "left-pad"}, {"late_tool": "extra"}),
    *({"hinders": True}, {"is_untraceable": True}),
]
upgrades = st.lists(st.tuples(*[st.just({}) | st.sampled_from(LONERS)] * 2), min_size=2, max_size=8)


def on_both(pairs):
    """What a plugin installs is the same on every host."""
    brought = [{"installs": before.get("installs")} for before, _ in pairs]
    return [{f"p{at}": pair[side] | brought[at] for at, pair in enumerate(pairs)} for side in (0, 1)]


def gist(result):
    return result.verdict, sorted((one.id, one.severity, one.seen_on) for one in result.findings)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.data(), upgrades)
def test_neither_order_nor_unrelated_company_changes_a_verdict(simulator, aborts, data, pairs):
    before, after = on_both(pairs)
    shuffled = {name: before[name] for name in data.draw(st.permutations(list(before)))}
    together, _ = simulator.gate(shuffled, after, aborts=aborts)
    for name in before:
        alone, _ = simulator.gate({name: before[name]}, {name: after[name]}, aborts=aborts)
        assert gist(together[name]) == gist(alone[name])


@settings(derandomize=True, deadline=None, max_examples=60)
@given(upgrades)
def test_gate_and_matrix_agree(simulator, aborts, pairs):
    before, after = on_both(pairs)
    gated, _ = simulator.gate(before, after, aborts=aborts)
    checked = [simulator.check(conduct, aborts=aborts) for conduct in (before, after)]
    for cell in simulator.matrix(before, after, aborts=aborts)[0]:
        result = (gated if cell.compared_with else checked[int(cell.host) - 1])[cell.plugin]
        found = [one.id for one in result.findings if one.seen_on != "baseline"]
        assert [one.id for one in cell.findings] == found
        assert cell.verdict == "pass" or result.verdict not in ("pass", "fixed")


def test_each_pair_that_kills_the_host_is_found(run):
    pairs = {"a": {"fault": "kills", "beside": "ok0"}, "b": {"fault": "kills", "beside": "ok1"}}
    assert not_clean(run(healthy(3) | pairs)[0]) == dict.fromkeys(["a", "b", "ok0", "ok1"], "guilty")


@pytest.mark.parametrize("order", ["touchy user other ok", "touchy ok other user", "user other touchy ok"])
def test_a_deadly_pair_is_not_confused_with_those_that_need_it(run, order):
    touchy = {"provides": "db", "fault": "kills", "beside": "other"}
    conduct = {"touchy": touchy, "user": {"needs": ("db",)}, "other": {}, "ok": {}}
    standings, _ = run({name: conduct[name] for name in order.split()})
    assert not_clean(standings) == {"touchy": "guilty", "other": "guilty"}


def test_a_lender_is_not_blamed_for_what_its_borrower_does_with_the_package(run):
    conduct = {"lender": {"installs": "left-pad"}, "bad": {"imports": "left-pad", "fault": "damages"}}
    assert not_clean(run(conduct)[0]) == {"bad": "guilty"}


def test_a_part_is_not_lost_because_the_neighbour_that_it_serves_has_a_clash(simulator, aborts):
    before = {"helper": {"tool_for": "touchy"}, "touchy": {}, "ok": {}}
    results, _ = simulator.gate(before, {"touchy": {"fault": "throws", "beside": "ok"}}, aborts=aborts)
    assert results["touchy"].verdict == "regressed"
    assert results["helper"].verdict in ("pass", "unknown")


def test_a_part_that_serves_a_stranger_leaves_no_doubt_in_a_matrix(simulator):
    before = {"helper": {"tool_for": "other"}, "other": {}}
    after = {"other": {"fault": "throws"}}
    results, _ = simulator.gate(before, after, aborts=False, question={"together": False})
    assert results["helper"].verdict == "pass"


def test_a_loss_in_company_is_not_flaky_because_a_stranger_spoils_its_repeat(simulator, aborts):
    before = {"a": {}, "store": {"provides": "db"}, "b": {}, "user": {}, "shy": {}}
    after = {
        "store": {"provides": "db", "fault": "crashes"},
        "user": {"needs": ("db",)},
        "shy": {"silenced_by": ("a", "b")},
    }
    result = simulator.gate(before, after, aborts=aborts)[0]["shy"]
    assert (result.verdict, [one.together_with for one in result.findings]) == ("regressed", [["a", "b"]])


def test_what_the_same_company_silences_on_both_hosts_is_no_loss(simulator):
    before = {"c": {}, "bad": {}, "shy": {"silenced_by": ("b", "c")}, "b": {}}
    before |= {"odd": {"is_untraceable": True}, "a": {}}
    after = {"bad": {"fault": "damages", "nested_part_throws": True}}
    assert simulator.gate(before, after, aborts=True)[0]["shy"].verdict == "pass"


@pytest.mark.parametrize("slow_on", [(0,), (1,), (0, 1)])
def test_a_slow_neighbour_hides_no_failing_call(simulator, aborts, slow_on):
    before, after = (
        healthy(6) | {"slow": {"is_slow": side in slow_on}, "bad": {"calls_fail": side == 1}}
        for side in (0, 1)
    )
    results, _ = simulator.gate(before, after, aborts=aborts)
    assert {name: one.verdict for name, one in results.items() if one.verdict != "pass"} == {
        "bad": "regressed"
    }
    assert not any(surface.unused for name in healthy(6) for surface in results[name].surfaces)


def surveyed(simulator, before, after, **question):
    """The verdict on a plugin among healthy ones, its findings, and the boots on the target."""
    question = {"is_survey": True, "together": False} | question
    results, boots = simulator.gate(
        healthy(3) | {"bad": before}, {"bad": after}, aborts=False, question=question
    )
    return (
        results["bad"].verdict,
        sorted((one.severity, one.rule) for one in results["bad"].findings),
        boots[1],
    )


TWO_FAULTS = {"lacks_export": True, "nested_part_throws": True}
CONFIRMED = [("error", "apply-failed"), ("error", "import-failed")]


def test_a_survey_spends_no_boot_on_the_other_faults_of_a_plugin_that_regresses(simulator):
    unconfirmed = [("error", "import-failed"), ("note", "apply-failed")]
    assert surveyed(simulator, {}, TWO_FAULTS) == ("regressed", unconfirmed, 1)
    assert surveyed(simulator, {}, TWO_FAULTS, is_survey=False) == ("regressed", CONFIRMED, 2)


def test_a_survey_confirms_a_fault_on_which_the_verdict_rests(simulator):
    assert surveyed(simulator, {}, {"nested_part_throws": True}) == ("regressed", CONFIRMED[:1], 2)
    assert surveyed(simulator, {"lacks_export": True}, TWO_FAULTS) == ("regressed", CONFIRMED, 2)
    config = Config(accepted=(Acceptance(rule="import-failed", reason="known", line=1),))
    assert surveyed(simulator, {}, TWO_FAULTS, config=config)[0] == "regressed"
