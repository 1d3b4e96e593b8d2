"""Which hosts count as good, bad or skipped, from the gate's reports."""

import pytest
from msgspec.structs import replace

from dshrig.base.errors import InputError, Unavailable
from dshrig.base.progress import silent
from dshrig.base.quoting import typed
from dshrig.bisect import plugin_check
from dshrig.bisect.check import Build
from dshrig.bisect.follow import Trail, choose, followed, step_on
from dshrig.bisect.history import Difference
from dshrig.bisect.plugin_check import PluginCheck, baseline_reading, target_reading
from dshrig.bisect.run import run_bisect
from dshrig.checks.registry import RULES, Key
from dshrig.gate.judge import finding_id
from dshrig.gate.request import Request
from dshrig.reports.model import Check, Finding, HostSummary, PluginResult, Report

CHECK = PluginCheck(Request(plugins=("sample:healthy",), baseline="0.1.0", target="0.3.0"), silent)


def found(rule, message, line=1, severity="error", subject=None, **more):
    place = {"file": "index.js", "line": line}
    identity = finding_id(Key(rule, subject or line))
    return Finding(id=identity, rule=rule, severity=severity, message=message, advice="", **place, **more)


def missing(name, version="0.3.0"):
    message = f"@deepseek-ai/dsh-x has no export named {name} on DSH {version}."
    return found("import-failed", message, subject=name)


def report(*findings, verdict="regressed", checks=(), hosts=(), **more):
    plugin = PluginResult(name="p", version="1", verdict=verdict, findings=list(findings), **more)
    lists = {"plugins": [plugin], "hosts": list(hosts), "checks": list(checks), "isolation": []}
    return Report(command="gate", baseline="0.1.0", target="0.3.0", trials=2, seconds=1, **lists)


def mark(bad_end, between):
    reading = target_reading(report(*bad_end))
    return Trail(CHECK, choose(reading.failures, None), reading).step("h", target_reading(between)).result


LOST = found("lost-contribution", 'The tool "a" is gone.', 9)
THROWS = found("apply-failed", "It fails to start: port 4012 is taken at <host>/a/b.js", 5)
REFUSED = found("version-gate", "DSH 0.3.0 starts without it: p asks for a 1 and 2 more.")


@pytest.mark.parametrize(
    ("bad_end", "between", "expected"),
    [
        ([missing("a")], [missing("a", "0.2.0-alpha.3")], "bad"),
        ([missing("a")], [], "good"),
        ([missing("a")], [missing("b")], "skip"),
        ([missing("a1")], [missing("a2")], "skip"),
        ([missing("a"), missing("b")], [missing("b", "0.2.0")], "good"),
        ([missing("a")], [THROWS], "good"),
        ([missing("a")], [found("crash", "It exits the host.")], "skip"),
        ([THROWS], [missing("a")], "skip"),
        ([THROWS], [found("apply-failed", "It fails to start: port 77 is taken at <host>/c.js", 5)], "bad"),
        ([THROWS], [found("apply-failed", "It fails to start: x is not a function", 4)], "skip"),
        ([THROWS], [LOST], "good"),
        ([LOST], [THROWS], "skip"),
        ([LOST], [REFUSED], "good"),
        ([LOST], [found("lost-contribution", 'The tool "b" is gone.', 12)], "good"),
        ([found("lost-contribution", "It has lost a parameter.", 9, subject="p")], [LOST], "skip"),
        ([THROWS], [found("apply-failed", "It fails to start, in other words", 5)], "bad"),
        ([found("turn-failed", "It throws.")], [found("browser-load", "It fails.")], "good"),
        ([found("browser-slot", "It is gone.")], [found("browser-load", "It fails.")], "skip"),
        ([LOST], [found("logged-error", "Only a remark.", severity="note")], "good"),
        ([REFUSED], [found("version-gate", "DSH 0.2.0 starts without it: p asks for b 2.")], "bad"),
        ([REFUSED], [missing("a")], "good"),
        ([REFUSED, missing("a")], [missing("a")], "bad"),
    ],
)
def test_only_the_same_finding_is_bad_and_one_that_may_hide_it_is_skipped(bad_end, between, expected):
    assert mark(bad_end, report(*between)) == expected


def test_a_host_where_the_followed_rule_did_not_run_is_skipped():
    blank = found("browser-load", "Its browser half fails.")
    unrun = [Check(rule="browser-load", description="", ran=False, reason="no web UI")]
    assert mark([blank], report(verdict="pass", checks=unrun)) == "skip"
    assert mark([THROWS], report(verdict="pass", checks=unrun)) == "good"


@pytest.mark.parametrize(("verdict", "shown"), [("refused", REFUSED), ("regressed", missing("a"))])
def test_a_host_that_fails_otherwise_and_was_not_wholly_judged_is_skipped(verdict, shown):
    assert mark([LOST, shown], report(shown, verdict=verdict, reason="Any words.")) == "good"
    assert mark([LOST, shown], report(shown, verdict=verdict, doubt="It needs x.")) == "skip"


def test_a_finding_that_comes_and_goes_is_not_followed():
    reading = target_reading(report(found("crash", "Now and then.", flaky=True), THROWS))
    assert list(reading.failures) == [("p", THROWS.id)]


@pytest.mark.parametrize("verdict", ["unknown", "flaky"])
def test_an_unsure_gate_is_neither_good_nor_bad(verdict):
    with pytest.raises(Unavailable, match="the reason"):
        target_reading(report(THROWS, verdict=verdict, reason="the reason"))


def test_a_host_that_cannot_run_is_skipped_for_its_own_reason():
    host = HostSummary(role="target", requested="0.1.1", problem="It cannot run profiles.")
    with pytest.raises(Unavailable, match="cannot run profiles"):
        target_reading(report(verdict="unknown", reason="A host could not be run.", hosts=[host]))


def test_the_good_end_has_the_errors_of_the_baseline_alone():
    fixed = found("import-failed", "old", severity="note", seen_on="baseline")
    reading = baseline_reading(report(THROWS, fixed, found("crash", "always", seen_on="both")))
    assert [symptom.message for symptom in reading.failures.values()] == ["old", "always"]


def test_a_finding_is_chosen_by_number_or_text():
    failures = target_reading(report(missing("a"), missing("b"), LOST)).failures
    keys = list(failures)
    assert [choose(failures, wanted) for wanted in (None, "2", " Named B ", "index.js:9")] == [
        keys[0],
        keys[1],
        keys[1],
        keys[2],
    ]
    for wanted in ("import-failed", "4", "0", "", "nothing"):
        with pytest.raises(InputError, match=r"\(3\) lost-contribution"):
            choose(failures, wanted)


def test_the_command_that_reproduces_keeps_the_options_and_the_good_end():
    request = Request(plugins=("sample:healthy",), baseline="0.1.0", target="9", browser=False, timeout=40)
    command = PluginCheck(request, silent).command(Build(None, "pypi:0.1.5"), Build(None, "pypi:0.2.0"))
    assert " ".join(command[2:]) == "sample:healthy --from 0.1.0 --to pypi:0.2.0 --no-browser --timeout 40"


def test_the_rules_named_in_the_tables_exist():
    named = {*plugin_check._STOPS_NOTHING, *plugin_check._READING_THE_PACKAGE}
    assert named <= {rule.id for rule in RULES}


def several(**plugins):
    """Each is its findings, or why it is unknown."""
    results = [
        PluginResult(name=name, version="1", verdict="unknown", reason=one)
        if isinstance(one, str)
        else PluginResult(name=name, version="1", verdict="regressed" if one else "pass", findings=one)
        for name, one in plugins.items()
    ]
    return replace(report(), plugins=results)


CLASH = found("apply-failed", "The name is taken.", 7, together_with=["b"])


@pytest.mark.parametrize(
    ("on_bad_end", "between", "expected"),
    [
        (THROWS, {"a": [THROWS], "b": "No key."}, "bad"),
        (THROWS, {"a": [], "b": [THROWS]}, "good"),
        (THROWS, {"a": [], "b": "No key."}, "good"),
        (THROWS, {"a": "No key.", "b": []}, "skip"),
        (THROWS, {"a": [missing("x")], "b": []}, "skip"),
        (CLASH, {"a": [], "b": [missing("x")]}, "skip"),
        (CLASH, {"a": [], "b": "No key."}, "skip"),
    ],
)
def test_another_plugin_counts_only_where_the_failure_needs_it(on_bad_end, between, expected):
    reading = target_reading(several(a=[on_bad_end], b=[]))
    trails = [Trail(CHECK, key, reading) for key in followed(reading.failures, None)]
    assert step_on(trails, "h", target_reading(several(**between))).result == expected


class Line:
    over, notes, line = "releases", (), list("0123456")

    def build(self, name):
        return Build(None, name)

    def merged_lines(self, good, bad):
        return []

    def titles(self, names):
        return {}

    def difference(self, good, bad, symptom):
        return Difference(command=["diff"])


@pytest.fixture
def bisect_profile(tmp_path, monkeypatch):
    (tmp_path / "package.json").write_text('{"dsh": {"profile": {}}}')
    monkeypatch.chdir(tmp_path)

    def run(gate, finding=None):
        monkeypatch.setattr(plugin_check, "run_gate", lambda request, _: gate(int(request.target)))
        check = PluginCheck(Request(profile=".", baseline=None, target="", build=True), silent)
        return run_bisect(Line(), check, finding=finding)

    return run


@pytest.mark.parametrize(
    ("finding", "first_bad", "plugins"), [(None, "2", ["b", "c"]), ("a", "5", ["a"]), ("3", "2", ["c"])]
)
def test_a_profile_breaks_with_its_earliest_failure(bisect_profile, finding, first_bad, plugins):
    def gate(host):
        return several(
            a=[THROWS] * (host >= 5), b=[THROWS] * (host >= 2), c=[LOST] * (host >= 2), d="No key."
        )

    answer = bisect_profile(gate, finding)
    assert (answer.range, answer.plugins, answer.finding.plugin) == ([first_bad], plugins, plugins[0])
    assert answer.reproduce == typed(f"dshrig gate --profile . --from 0 --to {first_bad} --build".split())
    assert answer.notes == ["d was not judged in full on 6. No key."]


def test_a_profile_with_an_unjudged_plugin_is_not_said_to_pass(bisect_profile):
    with pytest.raises(Unavailable, match="No key"):
        bisect_profile(lambda _: several(a=[], b="No key."))
    with pytest.raises(InputError, match="is not bad"):
        bisect_profile(lambda _: several(a=[], b=[]))
