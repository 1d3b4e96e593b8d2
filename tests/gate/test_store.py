"""What a second run boots again."""

import shutil
from dataclasses import replace

import pytest

from dshrig.gate import asking, runner, store
from dshrig.gate.evidence import Evidence, Question, Trial
from dshrig.gate.judge import judge
from dshrig.gate.request import Request
from dshrig.plugins.plugin import PackageCopy
from dshrig.trial.observation import Observation, Skip
from dshrig.trial.setup import Setup


@pytest.fixture
def boots(simulator, tmp_path, monkeypatch):
    """Of a gate of one plugin, whose files are in `tmp_path/plugin`."""
    monkeypatch.setenv("DSHRIG_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv(store.RERUN_VARIABLE)
    (tmp_path / "plugin").mkdir()
    (tmp_path / "plugin/index.js").write_text("one")

    def run(conduct=None, folder="plugin", overlay="", names=None, **request):
        (plugin,), sides, hosts = simulator.world({"a": {}}, {"a": conduct or {}}, aborts=False, names=names)
        packages = {"node_modules/a": PackageCopy("a", "1", tmp_path / folder)}
        plugins = (replace(plugin, packages=packages, overlay=overlay),)
        monkeypatch.setattr(runner, "run_trial", lambda setup: hosts[setup.host.version](setup))
        running = runner.Runner(Request(baseline=None, target="", **request), (), lambda _: None)
        question = Question(sides=sides, plugins=plugins, subjects=plugins)
        results = judge(question, running.settle(question))
        running.store.keep(running.evidence, [one for one, result in results.items() if result.doubt])
        return len(running.booted)

    return run


def test_only_what_has_changed_boots_again(boots, tmp_path, monkeypatch):
    shutil.copytree(tmp_path / "plugin", tmp_path / "moved")
    assert [boots(), boots(), boots(folder="moved"), boots(rerun=True)] == [2, 0, 0, 2]
    assert [boots(names="13"), boots(overlay="- id: a"), boots(timeout=9), boots(sandbox=False)] == [
        1,
        2,
        2,
        2,
    ]
    (tmp_path / "plugin/index.js").write_text("two")
    assert [boots(), boots()] == [2, 0]
    monkeypatch.setattr(store, "code_digest", lambda: "upgraded")
    assert boots() == 2


def test_a_steady_fault_is_reused(boots):
    assert [boots({"fault": "throws"}), boots({"fault": "throws"})] == [3, 0]


def test_an_unsteady_result_is_never_reused_and_displaces_a_steady_one(boots):
    assert boots() == 2
    assert boots({"fault": "throws", "in_boots": (1,)}, rerun=True) == 3
    assert boots() == 2


def test_a_damaged_file_is_booted_again(boots, tmp_path):
    boots()
    for file in (tmp_path / "cache").rglob("*.json"):
        file.write_text("{")
    assert boots() == 2


@pytest.fixture
def stored(simulator, tmp_path, monkeypatch):
    """Whether a later run gets what a trial has shown. None stands for a boot that could not be made."""
    monkeypatch.setenv("DSHRIG_CACHE", str(tmp_path))
    monkeypatch.delenv(store.RERUN_VARIABLE)
    plugins, (side,), _ = simulator.world({"a": {}}, aborts=False)

    def run(seen, count=1):
        trial = Trial(side, plugins[:count])
        setup = Setup(host=side.host, plugins=trial.plugins, stall_seconds=1)
        first, evidence = store.Store(rerun=True), Evidence()
        first.recall(trial, setup)
        if seen:
            evidence.add(trial, seen)
        first.keep(evidence, ())
        return bool(store.Store(rerun=False).recall(trial, setup))

    return run


def test_a_boot_that_could_not_be_made_is_passed_over(stored):
    assert not stored(None)


def test_only_a_refusal_excuses_a_boot_that_did_not_end(stored):
    assert not stored(Observation(ending="stalled", skips=(Skip(bundle="a", reason="Malformed."),)))
    assert stored(Observation(ending="vanished", skips=(Skip(bundle="a", reason="", incompatible="a@1"),)))


def test_a_failure_of_the_empty_host_is_not_kept(stored):
    assert [stored(Observation(ending=ending), count=0) for ending in ("aborted", "ready")] == [False, True]


def test_a_later_question_keeps_nothing_that_a_damaged_host_showed(simulator, tmp_path, monkeypatch):
    monkeypatch.setenv("DSHRIG_CACHE", str(tmp_path))
    plugins, sides, hosts = simulator.world({"a": {"fault": "throws"}}, {"a": {}}, aborts=False)
    monkeypatch.setattr(runner, "run_trial", lambda setup: hosts[setup.host.version](setup))
    monkeypatch.setattr(asking, "with_sources", lambda result, _: result)
    monkeypatch.setattr(asking, "damage_to", lambda host: "index.js")
    monkeypatch.setattr(asking.Asking, "_sides", lambda _, app, on: ((sides[int(on[0].version) - 1],), []))
    request = Request(baseline=None, target="", profile="web")
    questions = asking.Asking(request, plugins, (), (), lambda _: None)
    with pytest.raises(asking.DamagedHost):
        questions.ask([sides[0].host], plugins)
    questions.ask([sides[1].host], plugins)
    assert not any("a fails" in file.read_text() for file in tmp_path.rglob("*.json"))
