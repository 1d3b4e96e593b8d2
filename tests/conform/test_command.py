import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from dshrig.base.errors import InputError
from dshrig.replay.suite import SUITES, Suite, run_suite
from dshrig_conformance.supervisor.commands import commands_from
from dshrig_conformance.template import parse_template

PYTHON = f'"{sys.executable}"'
SUPERVISE = f'"{Path(sysconfig.get_path("scripts"), "dshrig-supervise")}"'


def test_the_reference_meets_every_requirement(conform, leftovers):
    outcome = conform("--strict")
    assert outcome.status == 0, outcome.output
    assert sys.platform != "linux" or outcome.having("skip") == set()
    assert leftovers() == []


def suite(*options):
    """In one worker, where `dshrig conform` starts three."""
    return Suite(folder=SUITES / "supervisor", options=options)


def test_the_reference_is_known_by_its_name_and_gets_its_own_reclaim():
    report = run_suite(suite(f"--command={SUPERVISE} --state-dir={{state_dir}} --"), ["reclaim.orphan"])
    assert [one.result for one in report.requirements] == ["pass"]


def test_what_a_template_without_placeholders_cannot_show_is_skipped_visibly():
    expected = {
        "grace.in-time": "",
        **dict.fromkeys(("grace.waited", "grace.longest", "grace.refused"), "--command has no {grace_ms}."),
        **dict.fromkeys(("orphan.private-records", "reclaim.orphan"), "--command has no {state_dir}."),
    }
    report = run_suite(suite(f"--command={SUPERVISE} --"), list(expected))
    assert (report.exit_code, {one.id: one.message for one in report.requirements}) == (0, expected)


def test_another_supervisor_is_not_judged_by_the_reclaim_of_the_reference(small):
    report = run_suite(suite(small("sound")[0]), ["reclaim."])
    assert report.exit_code == 3
    assert {one.message for one in report.requirements} == {"No --reclaim-command was given."}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no exec.")
def test_one_that_only_starts_its_child_is_told_what_it_lacks(conform):
    outcome = conform(f'--command={PYTHON} -c "import os, sys; os.execv(sys.argv[1], sys.argv[1:])"')
    assert outcome.having("fail") == {"tree.child", "grace.stdin-first"}
    assert "needs tree.child" in outcome.requirements["trigger.sigterm"]["message"]


def test_a_known_failure_is_tolerated_and_can_be_repeated(conform, small, tmp_path):
    (tmp_path / "known").write_text("stdio.stdout-clean\n", encoding="utf-8")
    outcome = conform(*small("chatter"), "--only=stdio.stdout", "--expected-failures", tmp_path / "known")
    assert (outcome.status, outcome.having("fail")) == (0, {"stdio.stdout-clean"})
    assert "chatter {state_dir} {grace_ms}" in outcome.requirements["stdio.stdout-clean"]["repeat"]


@pytest.mark.parametrize(
    ("template", "said"),
    [
        ("", "is empty"),
        ("no-such-supervisor --", "not on PATH"),
        (f'{PYTHON} "open', "quotes"),
        (f"{SUPERVISE} --grace-ms {{grace-ms}} --", "Write {grace_ms}"),
    ],
)
def test_a_mistyped_template_is_refused(template, said):
    with pytest.raises(InputError, match=said):
        commands_from(template, None)


def test_a_command_that_does_not_start_is_one_error(conform):
    outcome = conform(f"--command={PYTHON} missing.py {'x' * 300}")
    assert (outcome.status, outcome.requirements) == (2, {})
    assert "missing.py" in outcome.output
    assert "Traceback" not in outcome.output


@pytest.mark.parametrize(
    ("option", "said"),
    [
        (f"--command={PYTHON} -c pass", "status 0"),
        (f"--reclaim-command={PYTHON} missing.py {{state_dir}}", "missing.py"),
    ],
)
def test_so_is_one_that_starts_no_child_or_cannot_reclaim(option, said):
    with pytest.raises(InputError, match=said):
        run_suite(suite(option))


def test_one_that_is_still_starting_is_no_bad_input(tmp_path):
    impatient = "from dshrig_conformance import waiting; waiting.START_PATIENCE = 0.1"
    command = [sys.executable, "-c", f"{impatient}; import pytest; pytest.main()", SUITES / "supervisor"]
    command += ["-x", f'--command={PYTHON} -c "input()"', f"--basetemp={tmp_path / 'temp'}"]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", timeout=600)
    assert "Unavailable: The supervisor started no child in 0.1 s" in ended.stdout


def test_an_unknown_suite_names_the_known_ones(conform):
    outcome = conform(suite="superviser")
    assert outcome.status == 2
    assert "supervisor" in outcome.output


def test_no_shell_reads_a_template_and_a_value_stays_one_word():
    template = parse_template("--command", f'{PYTHON} $HOME; #x "{{a}} b" --in={{state_dir}}', ["state_dir"])
    filled = template.fill(state_dir='C:\\my "{state_dir}"')
    assert filled[1:] == ["$HOME;", "#x", "{a} b", '--in=C:\\my "{state_dir}"']


def test_under_xdist_the_suite_itself_cleans_up_after_the_worst(small, leftovers, tmp_path):
    """Plain pytest, as the runner of `dshrig conform` would end what the suite forgot."""
    command = [sys.executable, "-m", "pytest", SUITES / "supervisor", "-n2", "--dist=load", "-q"]
    command += [*small("never-kills"), "-k", "escapees", f"--basetemp={tmp_path / 'temp'}"]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", timeout=600)
    assert "2 failed" in ended.stdout
    assert "Left contains 3 more items" in ended.stdout
    assert leftovers() == []
