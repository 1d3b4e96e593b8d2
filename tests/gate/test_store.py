"""What a second run boots again."""

import shutil
from dataclasses import replace

import pytest

from dshrig.gate import runner, store
from dshrig.gate.evidence import Question
from dshrig.gate.judge import judge
from dshrig.gate.request import Request
from dshrig.plugins.plugin import PackageCopy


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
