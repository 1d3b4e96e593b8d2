"""When the trial may be the cause of what a plugin does, and when a fault is the plugin's all the same."""

from dataclasses import replace

import pytest

from dshrig.inputs.manifest import Manifest
from dshrig.plugins.patch import PatchRow
from dshrig.plugins.plugin import PackageCopy, Plugin
from dshrig.trial.observation import Denial, Fault, Frame, Observation, Row

ROW = PatchRow("row", "mine", True, "cordis.patch.yml", 1, {}, False)
PLUGIN = Plugin(name="mine", manifest=Manifest({}, "{}", has_bom=False), bundles=("mine",), rows=(ROW,))
OWN = (Frame("node_modules/mine/index.js", 1),)
NETWORK = Denial(kind="network", target="api.invalid:443", frames=OWN)


def host(error=None, *denials, unless=None):
    def boot(trial):
        name, _, message = (error or "").partition(": ")
        fails = error and ("mine", unless) not in trial.placeholders
        fault = Fault(name=name, message=message, frames=OWN) if fails else None
        row = Row(
            rows=("row",), module="mine", state="failed" if fails else "active", stage="apply", fault=fault
        )
        given = {"mine": frozenset(name for _, name in trial.placeholders)}
        kept = tuple(one for one in denials if one.target not in given["mine"])
        return Observation(ending="ready", rows=(row,), denials=kept, placeholders=given)

    return boot


@pytest.mark.parametrize(
    ("error", "denial", "everywhere", "on_the_target"),
    [
        ("TypeError: fetch failed", NETWORK, "unknown", "unknown"),
        ("Error: No settings", NETWORK, "unknown", "regressed"),
        ("TypeError: Cannot read properties of undefined", NETWORK, "broken", "regressed"),
        ("Error: ENOENT: open '<profile>/own.json'", Denial(kind="read", target="/"), "broken", "regressed"),
        ("Error: ENOENT: open '/srv/notes'", Denial(kind="read", target="/srv/notes"), "unknown", "unknown"),
        (
            "Error: ENOENT: open '<trial>/home/.login'",
            Denial(kind="read", target="/"),
            "unknown",
            "regressed",
        ),
        (
            "Error: Command failed: curl\nConnection refused",
            Denial(kind="child", target="curl", frames=OWN),
            *["unknown"] * 2,
        ),
        (
            "Error: Command failed: git\nbad option",
            Denial(kind="child", target="git", frames=OWN),
            "broken",
            "regressed",
        ),
    ],
)
def test_a_denial_excuses_only_what_it_can_cause(simulator, error, denial, everywhere, on_the_target):
    def verdict(baseline):
        result = simulator.scripted({"1": baseline, "2": host(error, denial)}, (PLUGIN,))[PLUGIN]
        assert "apply-failed" in {finding.rule for finding in result.findings}
        return result.verdict

    assert (verdict(host(error, denial)), verdict(host())) == (everywhere, on_the_target)


@pytest.mark.parametrize(
    ("error", "is_absent"),
    [
        ("Error: spawn curl ENOENT", True),
        ("Error: Command failed: curl\n/bin/sh: 1: curl: not found", True),
        ("Error: Command failed: curl\nConnection refused", False),
    ],
)
def test_a_program_that_is_not_there_is_no_denial(simulator, error, is_absent):
    boot = host(error, Denial(kind="child", target="curl", frames=OWN))
    result = simulator.scripted({"1": boot, "2": boot}, (PLUGIN,))[PLUGIN]
    assert (result.verdict, "needs the program curl" in result.reason) == ("unknown", is_absent)
    assert ("--no-sandbox" in result.findings[0].advice) != is_absent


@pytest.mark.parametrize(("accepts", "verdict"), [("MY_API_KEY", "pass"), (None, "unknown")])
def test_a_placeholder_is_tried_first(simulator, accepts, verdict):
    boot = host("Error: Sign in", Denial(kind="variable", target="MY_API_KEY", frames=OWN), unless=accepts)
    result = simulator.scripted({"1": boot, "2": boot}, (PLUGIN,))[PLUGIN]
    assert result.verdict == verdict
    assert [one.cause.names for one in result.findings if one.rule == "denied"] == [("MY_API_KEY",)]


@pytest.mark.parametrize(
    ("script", "baseline_fails", "verdict"),
    [("install", True, "unknown"), ("test", True, "broken"), ("install", False, "regressed")],
)
def test_a_dependency_that_was_not_built_is_no_fault(simulator, tmp_path, script, baseline_fails, verdict):
    (tmp_path / "package.json").write_text(f'{{"scripts": {{"{script}": "make"}}}}', "utf-8")
    plugin = replace(PLUGIN, packages={"node_modules/addon": PackageCopy("addon", "1.0.0", tmp_path)})
    failing = host("Error: No binding at <profile>/node_modules/addon/build/addon.node")
    result = simulator.scripted({"1": failing if baseline_fails else host(), "2": failing}, (plugin,))[plugin]
    assert result.verdict == verdict
    assert ("--allow-scripts addon" in (result.reason or "")) == (verdict == "unknown")


@pytest.mark.parametrize(("is_own", "verdict"), [(True, "unknown"), (False, "pass")])
def test_only_a_row_that_the_user_disables_passes_unrun(simulator, is_own, verdict):
    off = replace(ROW, inserted=is_own, only_disables=True)
    plugin = replace(PLUGIN, rows=(off,) if is_own else (ROW, off))
    seen = Observation(ending="ready", rows=(Row(rows=("row",), module="mine", state="disabled"),))
    assert (
        simulator.scripted({"1": lambda _: seen, "2": lambda _: seen}, (plugin,))[plugin].verdict == verdict
    )
