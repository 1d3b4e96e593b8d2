"""Known changes between real releases, none of which the source names."""

import json
import subprocess
import sys

import pytest

from dshrig.base.progress import silent
from dshrig.diff.compare import compare
from dshrig.diff.hosts import removed_members
from dshrig.diff.observe import surface_of
from dshrig.diff.read_packages import names_in, read_packages
from dshrig.diff.read_running import read_running
from dshrig.diff.run import run_diff
from dshrig.diff.surface import Surface
from dshrig.hosts.obtain import obtain
from dshrig.trial.control import control_of

pytestmark = pytest.mark.real_host

RC8 = "npm:0.1.0-rc.8"
SCOPE = "@deepseek-ai/"


def removed(baseline, target):
    changes = run_diff(baseline, target, silent, replay=False).changes
    return {(c.subject, c.package.removeprefix(SCOPE), c.name): c for c in changes if c.action == "removed"}


def test_a_wheel_without_profiles_is_compared_as_far_as_it_goes():
    gone = removed("pypi:0.1.1rc1", "0.1.2-rc.1")
    assert {
        ("export", "dsh-settings", name) for name in ("installSettingsSection", "settingsNamespace")
    } <= gone.keys()
    subjects = {subject for subject, _, _ in removed("0.1.2-rc.1", "pypi:0.1.1rc1")}
    assert subjects <= {"module", "export", "member"}


def test_what_0_1_2_removed():
    gone = removed(RC8, "0.1.2-rc.1")
    assert gone["export", "dsh-llm", "deepFreeze"].moved_to == (f"{SCOPE}dsh-util-values",)
    assert gone["export", "dsh-llm", "CallId"].successors == ("ToolCallId",)
    assert "Session.snapshotEvents" in gone["member", "dsh-session", "Session.events"].successors
    assert ("package", "dsh-client-runtime", f"{SCOPE}dsh-client-runtime") in gone
    assert ("service", "dsh-host-apiproxy", "apiProxy") in gone
    # The wheel leaves the first out, and registers the second only once an agent exists.
    assert not {f"{SCOPE}dsh-session-title-llm", "subagent"} & {name for _, _, name in gone}


def test_removed_members_say_where_each_one_was():
    members = removed_members(obtain(RC8), obtain("0.2.1-rc.2"), silent)
    places = {(found.subject, found.module, found.owner, found.member) for found in members}
    assert ("member", f"{SCOPE}dsh-session", "Session", "events") in places
    assert ("service-member", "", "settings", "register") in places


def test_a_host_read_twice_shows_nothing():
    host = obtain("0.2.1-rc.2")
    again = Surface(
        label="again",
        packages=read_packages(host),
        names=names_in(host),
        running=read_running(host, control_of(host, silent)),
    )
    assert compare(surface_of(host, silent), again)[0] == []
    assert "rpc.handle" in again.running.services["connection"].members
    assert "standard" in again.running.tools["read"]


@pytest.fixture
def diff_command(tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "dshrig", "diff", *arguments, "--json", "diff.json"]
        ended = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", check=True)
        return ended.stdout, json.loads((tmp_path / "diff.json").read_bytes())

    return run


def test_the_command_shows_names_and_behaviour(diff_command):
    shown, report = diff_command(RC8, "0.2.1-rc.2")
    assert (report["format"], report["from"], report["to"]) == (1, "0.1.0-rc.8", "0.2.1-rc.2")
    changes = {(change["kind"], change["name"]): change for change in report["changes"]}
    assert ("service-member-removed", "settings.register") in changes
    assert "server/discover" in changes["behaviour-removed", "mcp.started-once"]["detail"]
    assert "has_pid: true -> false" in changes["behaviour-removed", "subprocess.pid"]["detail"]
    assert "without inject" in changes["behaviour-removed", "web.rpc-handle"]["detail"]
    assert "mcp.started-once" in shown
    # The new form of a job's id is a change to the requirement about ids, and to no other.
    assert {key for key in changes if key[1].startswith("jobs.") and key[0].startswith("behaviour")} == {
        ("behaviour-removed", f"jobs.{name}")
        for name in ("ids", "final-output", "streamed-output", "owner-only")
    } | {("behaviour-changed", "jobs.long-output"), ("behaviour-changed", "jobs.kill-detail")}


def test_the_command_shows_nothing_for_a_host_and_itself(diff_command):
    _, report = diff_command("0.2.1-rc.2", "pypi:0.2.1rc2")
    assert report["changes"] == []
    assert "behaviour" not in {gap["name"] for gap in report["not_compared"]}


def test_the_command_says_when_it_left_behaviour_out(diff_command):
    shown, report = diff_command(RC8, "0.2.1-rc.2", "--no-replay")
    assert "--no-replay was given" in shown
    assert "behaviour" not in {change["subject"] for change in report["changes"]}
