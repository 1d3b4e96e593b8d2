import os
import sys

import psutil
import pytest

from dshrig.base.errors import InputError
from dshrig_conformance.supervisor.processes import is_alive
from dshrig_conformance.waiting import PATIENCE, within
from dshrig_fakes.kernel import ARGUMENTS
from dshrig_fakes.kernel.behaviours import NOISE_ON_STDERR, NOISE_ON_STDOUT
from dshrig_fakes.kernel.launch import install_kernel

posix = pytest.mark.skipif(sys.platform == "win32", reason="Needs POSIX signals and sessions.")


def test_the_log_has_arguments_environment_and_requests(kernel):
    running = kernel(EXTRA="yes")
    running.ask("ping")
    [start], [request] = running.events("start"), running.events("request")
    assert (start["role"], start["argv"][1:], start["environment"]["EXTRA"]) == (
        "kernel",
        [*ARGUMENTS],
        "yes",
    )
    assert (request["pid"], request["message"]["method"]) == (start["pid"], "ping")


@posix
def test_a_stubborn_kernel_outlasts_eof_and_sigterm(kernel):
    running = kernel("ignores-eof", "ignores-sigterm")
    running.process.stdin.close()
    running.await_events("eof")
    running.process.terminate()
    assert running.await_events("signal")[0]["name"] == "SIGTERM"
    assert running.process.poll() is None


def test_a_prompt_exit_drops_the_evaluation(kernel):
    running = kernel("busy", "exits-mid-evaluation", "exits-on-eof=3")
    running.start_evaluation()
    running.await_events("request")
    running.process.stdin.close()
    assert (running.process.wait(), running.process.stdout.read()) == (3, b"")


def test_a_crash_sends_no_reply(kernel):
    running = kernel("crash")
    running.start_evaluation()
    assert (running.process.wait(), running.process.stdout.read()) == (70, b"")


@pytest.mark.parametrize(
    ("behaviour", "served"), [("slow-start=3600", 0), ("stops-reading", 1), ("slow-exit=3600", 2)]
)
def test_a_kernel_that_is_stuck_still_ends_itself(kernel, behaviour, served):
    running = kernel(behaviour, "lifetime=2")
    running.send("ping")
    running.send("ping")
    running.process.stdin.close()
    assert len(running.process.stdout.readlines()) == served
    assert running.events("expired")


@posix
def test_descendants_are_where_their_names_say(kernel):
    running = kernel("grandchildren", "escapees")
    running.ask("ping")
    pids = {event["role"]: event["pid"] for event in running.events("start")}
    family = {process.pid for process in psutil.Process(pids["kernel"]).children(recursive=True)}
    assert family == {pids["child"], pids["grandchild"], pids["escapee"]}
    assert psutil.Process(pids["grandchild"]).ppid() == pids["child"]
    assert [os.getsid(pids[role]) for role in ("escapee", "orphan")] == [pids["escapee"], pids["orphan"]]


def test_every_descendant_ends_itself_and_a_holder_keeps_stdout_until_then(kernel):
    running = kernel("grandchildren", "escapees", "holds-stdout", "lifetime=6")
    running.ask("ping")
    lasting = [event for event in running.events("start") if event["role"] != "go-between"]
    processes = [psutil.Process(event["pid"]) for event in lasting]
    running.process.stdin.close()
    running.process.stdout.read()
    assert "holder" in {event["role"] for event in running.events("expired")}
    assert within(PATIENCE, lambda: not any(map(is_alive, processes)))


def test_noise_comes_before_the_loop(kernel):
    running = kernel("noise")
    assert running.process.stdout.readline() == NOISE_ON_STDOUT
    assert running.process.stderr.readline() == NOISE_ON_STDERR
    assert running.ask("ping")["result"] == {}


@pytest.mark.parametrize(
    ("wslenv", "server"),
    [("", "Wolfram"), ("MCP_SERVER_NAME/u", "Wolfram"), ("A/p:MCP_SERVER_NAME/w", "WolframLanguage")],
)
def test_behind_interop_the_server_name_needs_wslenv(kernel, wslenv, server):
    running = kernel("behind-interop", MCP_SERVER_NAME="WolframLanguage", WSLENV=wslenv)
    assert running.ask("initialize")["result"]["serverInfo"]["name"] == server


@pytest.mark.parametrize("behaviour", ["sleepy", "busy=soon", "busy=-1", "lifetime=inf", "noise=2"])
def test_a_mistyped_behaviour_is_refused(tmp_path, behaviour):
    with pytest.raises(InputError, match=behaviour.partition("=")[0]):
        install_kernel(tmp_path, behaviour)
