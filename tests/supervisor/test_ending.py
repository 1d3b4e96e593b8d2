import signal
import socket
import subprocess
import sys

import psutil
import pytest

from dshrig.reference.wolfram.supervisor import shutdown

STUBBORN = "ready(*family()); time.sleep(60)"


@pytest.mark.parametrize(
    "then", ["time.sleep(60)", "sys.stdin.read()", "os.close(0); time.sleep(60)"], ids=str
)
def test_eof_ends_the_tree_and_no_look_alike(rig, then):
    supervisor = rig.start(f"ready(*family()); {then}")
    bystander = rig.popen(rig.tree(supervisor)[1].cmdline())
    supervisor.stdin.close()
    supervisor.wait(30)
    assert (rig.survivors(), rig.records(), bystander.poll()) == ([], [], None)


def test_a_crash_ends_the_tree_while_stdin_is_open(rig):
    supervisor = rig.start("ready(*family()); os.read(0, 1); os._exit(9)")
    rig.tree(supervisor)
    supervisor.stdin.write(b"x")
    supervisor.stdin.flush()
    assert supervisor.wait(30) == 9
    assert rig.survivors() == []


@pytest.mark.usefixtures("posix_only")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"])
def test_a_signal_closes_stdin_first(rig, name):
    supervisor = rig.start("ready(spawn()); sys.stdin.read(); print('bye')", grace=1000)
    rig.tree(supervisor)
    supervisor.send_signal(getattr(signal, name))
    assert supervisor.wait(30) == 0
    assert (supervisor.stdout.read(), rig.survivors()) == (b"bye\n", [])


def test_eof_is_noticed_behind_input_that_the_child_never_reads(rig):
    supervisor = rig.start(STUBBORN)
    rig.tree(supervisor)
    supervisor.communicate(bytes(16 << 20), timeout=30)
    assert rig.survivors() == []


@pytest.mark.usefixtures("posix_only")
@pytest.mark.parametrize("blocking", [True, False])
def test_a_half_closed_socket_is_eof(rig, blocking):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        theirs.setblocking(blocking)
        ours.settimeout(30)
        supervisor = rig.start(STUBBORN, stdin=theirs)
        rig.tree(supervisor)
        ours.sendall(bytes(16 << 20))
        ours.shutdown(socket.SHUT_WR)
        supervisor.wait(30)
    assert rig.survivors() == []


def test_the_end_of_a_file_is_eof(rig, tmp_path):
    (tmp_path / "input").write_bytes(bytes(4 << 20))
    with (tmp_path / "input").open("rb") as file:
        assert rig.start("time.sleep(60)", stdin=file).wait(30) != 0


def test_a_full_stderr_does_not_hold_the_supervisor(rig):
    supervisor = rig.start("ready(); sys.stderr.write('x' * (4 << 20))")
    rig.tree(supervisor)
    supervisor.stdin.close()
    supervisor.wait(30)
    assert rig.survivors() == []


@pytest.mark.usefixtures("linux_only")
@pytest.mark.parametrize("step", ["os.fork() and os._exit(0)", "os.fork() and os._exit(0); os.setsid()"])
def test_a_descendant_that_keeps_changing_its_pid_is_caught(rig, step):
    supervisor = rig.start(
        f"""
        ready()
        until = time.time() + 20
        if not os.fork():
            os.setsid()
            while time.time() < until:
                {step}
            os.write(1, b"outlived")
            os._exit(0)
        time.sleep(60)
        """
    )
    rig.tree(supervisor)
    assert supervisor.communicate(timeout=40)[0] == b""
    assert rig.records() == []


@pytest.mark.usefixtures("posix_only")
def test_children_left_by_an_execing_shell_are_spared(rig):
    script = 'sleep 60 >/dev/null 2>&1 & echo $!; exec "$@"'
    supervisor = rig.popen(["sh", "-c", script, "sh", *rig.argv(rig.python(STUBBORN))])
    earlier = rig.tree(supervisor)
    rig.tree(supervisor)
    supervisor.communicate(timeout=30)
    assert rig.survivors() == earlier


def test_a_stop_at_any_point_of_the_start_up_leaves_nothing(rig):
    for moment in ("launched", "recorded", "running"):
        supervisor = rig.start("ready(); time.sleep(60)")
        if moment == "running":
            rig.tree(supervisor)
        while moment == "recorded" and not rig.records():
            assert supervisor.poll() is None
        supervisor.stdin.close()
        supervisor.terminate()
        # The child holds stdout for as long as it lives.
        supervisor.stdin = None
        supervisor.communicate(timeout=30)
    assert rig.survivors() == []
    assert sys.platform == "win32" or rig.records() == []


@pytest.mark.usefixtures("windows_only")
def test_the_job_ends_the_tree_of_a_terminated_supervisor(rig):
    supervisor = rig.start(STUBBORN)
    members = rig.tree(supervisor)
    supervisor.kill()
    assert psutil.wait_procs(members, 30)[1] == []


@pytest.mark.usefixtures("windows_only")
def test_the_tree_is_ended_when_windows_gives_no_job(rig):
    refuse = (
        "from dshrig.process.windows_handle import kernel32; kernel32.CreateJobObjectW = lambda *_: None;"
        "from dshrig.reference.wolfram.supervisor.main import main; main()"
    )
    command = rig.argv(rig.python("ready(spawn(), orphan()); time.sleep(60)"))[3:]
    supervisor = rig.popen([sys.executable, "-c", refuse, *command], stderr=subprocess.PIPE)
    rig.tree(supervisor)
    assert b"taskkill" in supervisor.communicate(timeout=30)[1]
    assert rig.survivors() == []


@pytest.mark.parametrize(
    ("grace", "events", "deadline"),
    [
        (1000, [(10, "on_eof")], 11),
        (1999, [(10, "on_eof")], 11.6),
        (1999, [(0.35, "on_eof")], 1.6),
        (1999, [(10, "on_eof", 0.5)], 11.1),
        (1000, [(10, "on_sigterm")], 11),
        (1000, [(10, "on_sigterm"), (10.1, "on_eof")], 10.5),
        (1000, [(10, "on_eof"), (10.9, "on_sigterm"), (10.95, "begin")], 11),
    ],
)
def test_the_deadline_comes_before_the_clients_next_signal(monkeypatch, grace, events, deadline):
    class Clock:
        now = 0.3

        def monotonic(self):
            return self.now

    monkeypatch.setattr(shutdown, "time", clock := Clock())
    plan = shutdown.Shutdown(grace, launched_at=0)
    for moment, event, *details in events:
        clock.now = moment
        getattr(plan, event)(*details)
    clock.now = deadline - 0.001
    assert not plan.await_deadline(0)
    clock.now = deadline + 0.001
    assert plan.await_deadline(0)
