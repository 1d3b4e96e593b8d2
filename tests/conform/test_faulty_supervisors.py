import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from dshrig_conformance.supervisor.commands import commands_from
from dshrig_conformance.supervisor.rig import Rig, stop_ignoring_signals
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
    "never-kills": ("tree.child tree.busy tree.restart", "grace.stdin-first"),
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
def checks(checks_of):
    return checks_of("supervisor")


@pytest.fixture(scope="module")
def runs(request, checks, small, tmp_path_factory):
    """They run side by side: most of the time is waiting, and no run may disturb another."""

    def result(kind, requirement, folder):
        commands = commands_from(*(option.partition("=")[2] for option in small(kind)))
        for number, check in enumerate(checks[requirement]):
            (folder / str(number)).mkdir()
            with closing(Rig(commands, folder / str(number))) as rig:
                try:
                    check(rig=rig, reclaimable=rig)
                except (AssertionError, pytest.fail.Exception):
                    return "fail"
                except pytest.skip.Exception:
                    return "skip"
        return "pass"

    def start(kind):
        requirements = checks if kind == "sound" else " ".join(FAULTS[kind]).split()
        return {one: pool.submit(result, kind, one, tmp_path_factory.mktemp(kind)) for one in requirements}

    stop_ignoring_signals()
    selected = [item for item in request.session.items if item.path == request.path]
    kinds = [item.callspec.params["kind"] for item in selected if "runs" in item.fixturenames]
    with ThreadPoolExecutor(8) as pool:
        yield {kind: start(kind) for kind in kinds}


@pytest.mark.parametrize("kind", [*FAULTS, "sound"])
def test_a_supervisor_fails_the_requirements_meant_for_its_fault(runs, kind):
    results = {requirement: run.result() for requirement, run in runs[kind].items()}
    failing = FAULTS[kind][0].split() if kind in FAULTS else []
    assert results == dict.fromkeys(results, "pass") | dict.fromkeys(failing, "fail")


def test_every_requirement_has_a_fault_and_every_fault_a_requirement(checks):
    assert {name for failing, _ in FAULTS.values() for name in failing.split()} == checks.keys()
    assert {*FAULTS, "sound"} == SUPERVISORS.keys()


@pytest.mark.parametrize("kind", ["kills-by-name", "kills-client-group"])
def test_a_fault_that_reaches_beyond_its_tree_runs_only_under_the_suite(kind, tmp_path):
    command = [sys.executable, "-m", "dshrig_fakes.supervisors", kind, tmp_path, "0", tmp_path / "absent"]
    ended = subprocess.run(command, input="", capture_output=True, encoding="utf-8", start_new_session=True)
    assert (ended.returncode, ended.stderr) == (
        1,
        "This fault runs only on a kernel of the supervisor suite.\n",
    )
