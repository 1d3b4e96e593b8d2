import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from dshrig_fakes.supervisors.faults import SUPERVISORS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Several faults need Linux to show.")

# What each must fail, and the nearest requirement that it must still pass.
FAULTS = {
    "child-only": ("trigger.eof tree.holds-stdout", "tree.busy"),
    "group-only": ("tree.escapees", "trigger.eof"),
    "no-sweep-after-exit": ("tree.graceful-exit trigger.crash", "trigger.eof"),
    "kills-by-name": ("bystander.look-alike bystander.other-supervisor", "trigger.eof"),
    "kills-client-group": ("bystander.client-group", "bystander.look-alike"),
    "no-signal-handlers": (
        "trigger.interrupt trigger.sigterm trigger.sighup trigger.repeated",
        "trigger.eof",
    ),
    "dies-on-stdin-error": ("trigger.stdin-error", "trigger.eof"),
    "dies-on-broken-pipe": ("trigger.client-death", "trigger.eof"),
    "blocks-on-child": ("tree.stops-reading", "tree.busy"),
    "never-kills": ("tree.busy tree.restart", "grace.stdin-first"),
    "too-slow": ("grace.in-time", "trigger.eof"),
    "no-margin": ("grace.longest", "grace.in-time"),
    "no-grace": ("grace.waited grace.stdin-first stdio.reply-after-eof", "grace.in-time"),
    "accepts-grace-2000": ("grace.refused", "grace.longest"),
    "line-buffering": ("stdio.unbuffered", "stdio.bytes"),
    "text-mode": ("stdio.bytes", "stdio.unbuffered"),
    "chatter": ("stdio.stdout-clean", "stdio.bytes"),
    "swallows-stderr": ("stdio.stderr", "stdio.stdout-clean"),
    "strips-quotes": ("stdio.launch", "grace.refused"),
    "limits-output": ("stdio.large-reply", "stdio.bytes"),
    "drops-last-reply": ("stdio.last-reply", "stdio.large-reply"),
    "loses-exit-status": ("exit.status exit.status-after-eof exit.signal", "exit.spawn-failure"),
    "hides-spawn-failure": ("exit.spawn-failure", "exit.status"),
    "leaks-stdin": ("orphan.self-healing", "trigger.eof"),
    "public-records": ("orphan.private-records", "reclaim.orphan"),
    "reclaims-nothing": ("reclaim.orphan", "reclaim.look-alike"),
    "reclaims-live": ("reclaim.live-supervisor", "reclaim.orphan"),
    "reclaims-by-name": ("reclaim.look-alike", "reclaim.orphan"),
    "reclaim-trusts-pid": ("reclaim.reused-pid", "reclaim.look-alike"),
    "reclaim-trusts-records": ("reclaim.corrupt-record", "reclaim.orphan"),
}


@pytest.fixture(scope="module")
def runs(request, conform, small):
    """They run side by side: most of the time is waiting, and no run may disturb another."""
    selected = [item for item in request.session.items if item.path == request.path]
    callspecs = [item.callspec for item in selected if "runs" in item.fixturenames]
    with ThreadPoolExecutor(4) as pool:
        yield {
            fault: pool.submit(conform, *small(fault), "--only", ",".join(" ".join(FAULTS[fault]).split()))
            for fault in (callspec.params["fault"] for callspec in callspecs)
        }


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_fails_the_requirements_meant_for_it(runs, fault):
    outcome = runs[fault].result()
    failing, passing = FAULTS[fault]
    assert (outcome.having("fail"), outcome.having("pass")) == (set(failing.split()), {passing}), (
        outcome.output
    )
    assert outcome.status == 1


def test_without_a_fault_the_same_supervisor_passes_everything(conform, small):
    outcome = conform(*small("sound"))
    assert (outcome.status, outcome.having("skip")) == (0, set()), outcome.output


def test_every_requirement_has_a_fault_and_every_fault_a_requirement(conform):
    covered = {name for failing, _ in FAULTS.values() for name in failing.split()}
    assert covered == conform("--list").requirements.keys()
    assert {*FAULTS, "sound"} == SUPERVISORS.keys()


@pytest.mark.parametrize("kind", ["kills-by-name", "kills-client-group"])
def test_a_fault_that_reaches_beyond_its_tree_runs_only_under_the_suite(kind, tmp_path):
    command = [sys.executable, "-m", "dshrig_fakes.supervisors", kind, tmp_path, "0", tmp_path / "absent"]
    ended = subprocess.run(command, input="", capture_output=True, encoding="utf-8", start_new_session=True)
    assert (ended.returncode, ended.stderr) == (
        1,
        "This fault runs only on a kernel of the supervisor suite.\n",
    )
