"""From scripted answers to verdicts, with no host."""

from itertools import cycle

import msgspec
import pytest

from dshrig.base.errors import InputError
from dshrig.config.apply import configured
from dshrig.config.read import read_config
from dshrig.gate.acceptance import idle_acceptances
from dshrig.inputs.manifest import Manifest
from dshrig.plugins.patch import PatchRow
from dshrig.plugins.plugin import Plugin
from dshrig.trial.observation import Contribution, Observation, Row

TOOL = '[[scenario]]\ntool = "notes"\n'
THROWS = {"error": {"name": "TypeError", "message": "x is not a function"}}
PLUGIN = Plugin(
    name="mine",
    manifest=Manifest({"name": "mine"}, "{}", has_bom=False),
    bundles=("mine",),
    rows=(PatchRow("row", "mine", True, "cordis.patch.yml", 1, {}, False),),
)


def host(config, answers):
    """Each boot gives the next of the answers, to the scenario that names the plugin's tool."""
    upcoming = cycle(answers)

    def boot(_trial):
        calls = [msgspec.to_builtins(call) for call in config.scenarios if call.target == "notes"]
        return Observation(
            ending="ready",
            rows=(Row(rows=("row",), module="mine", state="active"),),
            contributions=(Contribution(kind="tool", name="notes", rows=("row",)),),
            stages={
                "scenarios": [{"call": call, "rows": ["row"], **next(upcoming)} for call in calls],
                "calls": {
                    "uses": [{"kind": "tool", "name": "notes", "rows": ["row"], "outcome": "scripted"}]
                },
            },
        )

    return boot


@pytest.fixture
def read(tmp_path):
    def run(text):
        (path := tmp_path / "dshrig.toml").write_text(text, "utf-8")
        return read_config(path)

    return run


@pytest.fixture
def judged(read, simulator):
    def run(text, *sides):
        config = read(text)
        hosts = {str(index): host(config, answers) for index, answers in enumerate(sides)}
        return simulator.scripted(hosts, (PLUGIN,), config=config)[PLUGIN]

    return run


def values(*items):
    return [{"value": item} for item in items]


def outcome(result):
    return result.verdict, [(found.severity, found.rule) for found in result.findings]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("saved 2026-01-02T03:04:05.678Z in 3 ms", "saved 2026-01-02T03:04:09.001Z in 12 ms"),
        ("see http://127.0.0.1:4001/x", "see http://127.0.0.1:39002/x"),
        ("job-5f0c1f0e-8f6a-4b1c-9d2e-000000000001", "job-0a0c1f0e-8f6a-4b1c-9d2e-00000000000f"),
        ({"elapsedMs": 0, "port": 1, "jobId": "j7"}, {"jobId": "j9", "port": 2, "elapsedMs": 1}),
        ('{"tookMs": 0}', '{"tookMs": 1}'),
        ([1767225600123, 1], [1767225609999, 1.0]),
    ],
)
def test_times_ports_and_ids_are_no_difference(judged, old, new):
    assert outcome(judged(TOOL, values(old), values(new))) == ("pass", [])


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("3 notes at 10:00", "0 notes at 10:01", '"3 notes'),
        ({"a": [1, 2]}, {"a": [1, 3]}, "value.a[1] was 2 and is 3"),
        ({"a": 1, "b": 2}, {"a": 1}, 'lost "b"'),
        ({"id": 7}, {"id": None}, "is null"),
        ({"timeoutMs": 5}, {"timeoutMs": 6}, "was 5"),
        ("d41d8cd98f00b204", "9e107d9d372bb682", "d41d8"),
        (1, True, "is true"),
        ("word " * 500 + "old", "word " * 500 + "new", 'new"'),
    ],
    ids=range(8),
)
def test_a_steady_change_is_a_regression(judged, old, new, words):
    result = judged(TOOL, values(old), values(new))
    assert outcome(result) == ("regressed", [("error", "scenario-changed")])
    assert result.findings[0].cause.kind == "differs"
    assert words in result.findings[0].message


@pytest.mark.parametrize(
    ("olds", "news"),
    [("abcd", "wxyz"), ("HHHT", "TTTT"), ("HHHHHHT", "TH"), ([[1], [1, 2]], [[1, 2, 3]])],
)
def test_what_varies_on_the_baseline_is_not_blamed(judged, olds, news):
    assert outcome(judged(TOOL, values(*olds), values(*news))) == ("pass", [("note", "scenario-changed")])


@pytest.mark.parametrize("shape", [lambda key, n: {"key": key, "n": n}, lambda key, n: f"{key} has {n}"])
def test_a_part_that_varies_does_not_hide_one_that_changed(judged, shape):
    olds, news = (values(*(shape(key, n) for key in keys)) for keys, n in (("abcd", 1), ("wxyz", 2)))
    assert judged(TOOL, olds, news).verdict == "regressed"


def test_an_answer_that_varies_on_the_target_only_is_flaky(judged):
    assert judged(TOOL, values("a"), values("b", "a")).verdict == "flaky"


@pytest.mark.parametrize(
    ("expectation", "answer", "verdict"),
    [
        ("", {"value": 1}, "pass"),
        ("", {"status": 404}, "pass"),
        ("", {"status": 503}, "broken"),
        ("", THROWS, "broken"),
        ("", {"skipped": "no time."}, "unknown"),
        ("expect = { a = [1] }", {"value": {"a": [1], "b": 2}}, "pass"),
        ("expect = { a = [1] }", {"value": {"a": [1, 2]}}, "broken"),
        ("expect = false", {"value": 0}, "broken"),
        ('contains = "lk"', {"value": {"a": ["milk"]}}, "pass"),
        ('contains = "tea"', {"text": "milk"}, "broken"),
        ("fails = true", THROWS, "pass"),
        ("fails = true", {"value": 1}, "broken"),
        ("fails = true", THROWS | {"code": "INVALID_TOOL_OUTPUT"}, "broken"),
        ("fails = true", THROWS | {"code": "NO_ANSWER"}, "broken"),
    ],
)
def test_one_host_is_held_to_the_expectation(judged, expectation, answer, verdict):
    assert judged(TOOL + expectation, [answer]).verdict == verdict


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ({"value": 1}, THROWS, ("regressed", [("error", "scenario-failed")])),
        (THROWS, THROWS, ("broken", [("error", "scenario-failed")])),
        (THROWS, {"value": 1}, ("fixed", [("note", "scenario-failed")])),
        ({"status": 200}, {"status": 404}, ("regressed", [("error", "scenario-changed")])),
    ],
)
def test_a_failure_is_told_once(judged, old, new, expected):
    assert outcome(judged(TOOL, [old], [new])) == expected


def test_an_expectation_takes_the_place_of_the_baseline(judged):
    assert outcome(judged(TOOL + 'contains = "a"', values("ab"), values("ac"))) == ("pass", [])


@pytest.mark.parametrize("hosts", [1, 2])
def test_a_tool_that_no_plugin_has_is_never_a_pass(judged, hosts):
    result = judged('[[scenario]]\ntool = "ntoes"', *[values(1)] * hosts)
    assert result.verdict == "unknown"
    assert 'Did you mean "notes"?' in result.reason


@pytest.mark.parametrize(
    ("narrowing", "is_accepted"),
    [
        ("", True),
        ('plugin = "mine"\nfile = "cordis.patch.yml"\ncontains = "NOT A FUNCTION"', True),
        ('plugin = "other"', False),
        ('file = "other.js"', False),
        ('contains = "other"', False),
    ],
)
def test_an_accepted_finding_is_a_note_and_an_idle_entry_is_reported(judged, read, narrowing, is_accepted):
    text = f'{TOOL}[[accept]]\nrule = "scenario-failed"\nreason = "Never used."\n{narrowing}'
    result = judged(text, values(1), [THROWS])
    (found,) = result.findings
    assert (result.verdict, found.severity) == (("pass", "note") if is_accepted else ("regressed", "error"))
    assert (found.remedy.kind, found.remedy.reason) == (
        ("accepted", "Never used.") if is_accepted else ("adapt-or-use-turn", "")
    )
    assert len(idle_acceptances([result], read(text))) == (0 if is_accepted else 1)


@pytest.mark.parametrize("text", ["[config.rwo]\nlimit = 1", TOOL + 'plugin = "mien"'])
def test_a_stray_name_is_bad_input_unless_the_command_line_chose_other_plugins(read, text):
    with pytest.raises(InputError, match="Did you mean"):
        configured([PLUGIN], read(text))
    _, notes = configured([PLUGIN], msgspec.structs.replace(read(text), overruled=True))
    assert "left out" in notes[-1]
