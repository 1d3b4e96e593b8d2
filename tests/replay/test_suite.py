import json
from xml.etree import ElementTree

import pytest

from dshrig.base.errors import InputError, Unavailable
from dshrig.cli.options import SuiteOptions
from dshrig.cli.suites import check_suite
from dshrig.replay.behaviour import confirmed_behaviour
from dshrig.replay.suite import list_requirements, run_suite
from dshrig.storage.cache import cache_file

MIXED = r'''
@requirement("a.holds", source="a.ts")
def test_holds(observed):
    """It holds."""
    observed(seen=[10**16, "\ud800", "job-cbeb26ae90b64b28"])

@requirement("a.holds-too", source="a.ts")
def test_holds_too(tmp_path):
    """It holds too."""

@requirement("b.differs", source="b.ts")
def test_differs():
    """It is
    four."""
    assert 2 + 3 == 4

@requirement("b.throws", source="b.ts")
def test_throws():
    """It does not throw."""
    raise ValueError("\x1b[2J<b> ##[error] \x00")

@requirement("c.missing", source="c.ts")
def test_missing():
    """It needs a seam."""
    raise SeamMissing("no such seam")
'''


def results(report):
    return {one.id: one.result for one in report.requirements}


def test_every_form_of_the_report_tells_the_same(suite_of, tmp_path, capsys):
    suite = suite_of(MIXED)
    code = check_suite(
        lambda _: suite, SuiteOptions(json_file=tmp_path / "r.json", junit_file=tmp_path / "r.xml")
    )

    assert code == 1
    document = json.loads((tmp_path / "r.json").read_bytes())
    by_id = {one["id"]: one for one in document["requirements"]}
    assert document["format"] == 1
    assert [one["result"] for one in by_id.values()] == ["pass", "pass", "fail", "fail", "skip"]
    assert by_id["a.holds"]["observed"] == {"seen": [10**16, "?", "job-<random>"]}
    totals = ElementTree.parse(tmp_path / "r.xml").getroot().attrib
    assert (totals["tests"], totals["failures"], totals["skipped"]) == ("5", "2", "1")
    shown = capsys.readouterr().out
    for part in ("It is four.", "actual:   5", "expected: 4", "source:   b.ts", "no such seam", "c.missing"):
        assert part in shown
    assert "dshrig conform 'my suite' --only b.differs" in shown.replace('"', "'")
    assert not any(active in shown for active in ("\x1b", "\x00", "##["))


@pytest.mark.parametrize(
    ("only", "ids"),
    [
        (["a.holds"], ["a.holds"]),
        (["A."], ["a.holds", "a.holds-too"]),
        (["c", "b.th"], ["b.throws", "c.missing"]),
    ],
)
def test_only_takes_an_id_or_a_prefix(suite_of, only, ids):
    assert [one.id for one in list_requirements(suite_of(MIXED), only)] == ids


@pytest.mark.parametrize("typed", ["holds", ""])
def test_only_that_matches_nothing_is_bad_input(suite_of, typed):
    with pytest.raises(InputError, match="--list"):
        run_suite(suite_of(MIXED), ["a.", typed])


@pytest.mark.parametrize(
    ("only", "listed", "bad", "code"),
    [
        ([], ["b.differs", "b.throws", "c.missing"], [], 0),
        ([], ["b.differs"], [], 1),
        ([], ["b.differs", "b.throws", "a.holds"], [("a.holds", "stale")], 1),
        (["a.holds"], ["b.differs", "a.holds-too"], [], 0),
        (["a.holds"], ["b.differ"], [("b.differ", "unknown")], 1),
    ],
)
def test_expected_failures(suite_of, only, listed, bad, code):
    report = run_suite(suite_of(MIXED), only, dict.fromkeys(listed, 1))
    assert ([(entry.id, entry.kind) for entry in report.bad_entries], report.exit_code) == (bad, code)


def test_a_run_of_skips_is_not_a_pass(suite_of):
    assert run_suite(suite_of(MIXED), ["c."]).exit_code == 3


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("raise Unavailable('no boot')", "no boot"),
        ("1 / 0", "ZeroDivisionError"),
        ("os._exit(0)", "stopped at a.second"),
    ],
)
def test_a_subject_that_does_not_start_is_not_judged(suite_of, fault, cause):
    suite = suite_of(f"""
        @pytest.fixture(scope="session")
        def subject(): {fault}
        @requirement("a.first", source="a")
        def test_first(): pass
        @requirement("a.second", source="a")
        def test_second(subject): pass
        @requirement("a.third", source="a")
        def test_third(): pass
    """)
    report = run_suite(suite, expected_failures={"a.second": 1})
    assert (report.exit_code, results(report)) == (
        3,
        {"a.first": "pass", "a.second": "skip", "a.third": "skip"},
    )
    assert cause in report.problem


def test_a_compound_assertion_is_shown_whole(suite_of):
    suite = suite_of("""
        @requirement("a.either", source="a")
        def test_either(pid=None, system="linux"): assert pid == 1 or system == "win32"
    """)
    assert "None == 1" in run_suite(suite).requirements[0].actual


def test_workers_run_each_file_once_and_keep_their_session(suite_of):
    suite = suite_of("", workers=2)
    (suite.folder / "conftest.py").write_text(
        "import pytest, uuid\n@pytest.fixture(scope='session')\ndef subject(): return uuid.uuid4().hex",
        encoding="utf-8",
    )
    for number in range(6):
        (suite.folder / f"test_{number}.py").write_text(
            "import os\nfrom dshrig_conformance.requirement import requirement\n"
            f"@requirement('a.{number}', source='a')\n"
            "def test_once(subject, observed): os.mkdir(__file__ + '.ran'); observed(subject=subject)",
            encoding="utf-8",
        )
    report = run_suite(suite)
    assert list(results(report).values()) == ["pass"] * 6
    assert len({one.observed["subject"] for one in report.requirements}) <= 2


def test_one_failed_case_or_clean_up_fails_the_requirement(suite_of):
    suite = suite_of("""
        @pytest.fixture
        def leaky():
            yield
            raise OSError("left behind")
        @requirement("a.cases", source="a")
        @pytest.mark.parametrize("n", [1, 2, 3])
        def test_cases(n): assert n != 2
        @requirement("a.leak", source="a")
        def test_leak(leaky): pass
    """)
    assert results(run_suite(suite)) == {"a.cases": "fail", "a.leak": "fail"}


@pytest.mark.parametrize(
    ("addition", "cause"),
    [
        ("import no_such_module", "no_such_module"),
        ("def test_unmarked(): pass", "is no requirement"),
        ("@requirement('a.holds', source='a')\ndef test_again(): pass", "Two requirements"),
    ],
)
def test_a_faulty_suite_is_refused(suite_of, addition, cause):
    with pytest.raises(Unavailable, match=cause):
        run_suite(suite_of(MIXED + addition))


def test_the_users_pytest_set_up_has_no_effect_and_nothing_is_written(suite_of, tmp_path, monkeypatch):
    suite = suite_of(MIXED)
    for name in ("conftest.py", "pytest.py", "their_plugin.py"):
        (tmp_path / name).write_text("raise SystemExit(9)", encoding="utf-8")
    (tmp_path / "pytest.ini").write_text("[pytest]\naddopts = --no-such-option", encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTEST_ADDOPTS", "-x -k holds")
    monkeypatch.setenv("PYTEST_PLUGINS", "their_plugin")
    monkeypatch.setenv("PYTHONOPTIMIZE", "2")
    before = set(tmp_path.rglob("*"))

    report = run_suite(suite)

    assert list(results(report).values()) == ["pass", "pass", "fail", "fail", "skip"]
    assert report.requirements[0].statement == "It holds."
    assert set(tmp_path.rglob("*")) == before


def test_bytecode_is_kept_in_the_cache_even_where_python_is_told_to_write_none(suite_of, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    suite = suite_of(MIXED)
    list_requirements(suite)
    kept = cache_file("bytecode").joinpath(*suite.folder.parts[1:])
    assert list(kept.glob("test_sample.*.pyc"))


def test_behaviour_keeps_both_sides_of_a_comparison(suite_of):
    behaviour = confirmed_behaviour(suite_of(MIXED))
    assert behaviour["b.differs"].message == "got 5, expected 4"
    assert behaviour["b.throws"].message.startswith("ValueError")
    assert behaviour["c.missing"].message == "no such seam"


def test_a_failure_that_does_not_repeat_is_not_kept_as_behaviour(suite_of):
    suite = suite_of("""
        @requirement("a.once", source="a")
        def test_once():
            if not os.path.exists(__file__ + ".ran"):
                os.mkdir(__file__ + ".ran")
                raise TimeoutError
        @requirement("a.always", source="a")
        def test_always(): assert False
    """)
    behaviour = confirmed_behaviour(suite)
    assert {name: seen.result for name, seen in behaviour.items()} == {"a.once": "pass", "a.always": "fail"}


TIERS = '''
@requirement("a.stated", source="a.md")
def test_stated():
    """It holds."""

@requirement("a.added", source="a.md", tier=2)
def test_added():
    """It holds too."""
    assert 1 == 2
'''


@pytest.mark.parametrize(("strict", "label"), [(False, "note"), (True, "fail")])
def test_the_second_tier_is_reported_and_fails_only_a_strict_run(suite_of, tmp_path, capsys, strict, label):
    suite = suite_of(TIERS, strict=strict)
    assert check_suite(
        lambda _: suite, SuiteOptions(json_file=tmp_path / "r.json", junit_file=tmp_path / "r.xml")
    ) == int(strict)
    listed = json.loads((tmp_path / "r.json").read_bytes())["requirements"]
    assert [(one["tier"], one["result"]) for one in listed] == [(1, "pass"), (2, "fail")]
    assert ElementTree.parse(tmp_path / "r.xml").getroot().attrib["failures"] == str(int(strict))
    shown = capsys.readouterr().out
    assert all(part in shown for part in (f"{label}   a.added", "1 of 1 passed", "0 of 1 passed"))


NEEDS = '''
@requirement("a.runs", source="a.md", needs=("a.walks",))
def test_runs():
    """It runs."""

@requirement("a.walks", source="a.md", needs=("a.stands",))
def test_walks():
    """It walks."""

@requirement("a.stands", source="a.md")
@pytest.mark.parametrize("legs", [LEGS, 2])
def test_stands(legs):
    """It stands."""
    assert legs == 2

@requirement("a.sings", source="a.md")
def test_sings():
    """It sings."""
'''


@pytest.mark.parametrize("workers", [1, 3])
def test_a_missing_ability_fails_once_and_is_the_reason_of_each_skip(suite_of, workers):
    report = run_suite(suite_of(NEEDS.replace("LEGS", "1"), workers=workers))
    assert results(report) == {"a.runs": "skip", "a.walks": "skip", "a.stands": "fail", "a.sings": "pass"}
    assert {one.message for one in report.having("skip")} == {"It needs a.stands, which failed: It stands."}


def test_a_need_that_holds_or_is_not_selected_skips_nothing(suite_of):
    assert set(results(run_suite(suite_of(NEEDS.replace("LEGS", "1 + 1")))).values()) == {"pass"}
    assert results(run_suite(suite_of(NEEDS.replace("LEGS", "1")), ["a.runs"])) == {"a.runs": "pass"}


@pytest.mark.parametrize("need", ["a.added", "a.absent"])
def test_the_first_tier_needs_only_the_first_tier(suite_of, need):
    with pytest.raises(Unavailable, match=f"a.stated needs {need}"):
        run_suite(suite_of(TIERS.replace('"a.md")', f'"a.md", needs=("{need}",))')))
