import json
import os
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from dshrig.base.errors import InputError
from dshrig.reference.wolfram.supervisor.options import Options, check_grace

PREFIX = b"[dsh-wolfram-supervisor] "
ECHO = """
while chunk := sys.stdin.buffer.raw.read(65536):
    sys.stdout.buffer.write(chunk)
    sys.stdout.buffer.flush()
"""


def test_every_byte_passes_both_ways(rig):
    data = b"\r\n\x1a\n" + random.Random(1).randbytes(4 << 20)
    supervisor = rig.start(ECHO, grace=1999)
    with ThreadPoolExecutor() as pool:
        echoed = pool.submit(supervisor.stdout.read, len(data))
        supervisor.stdin.write(data)
        supervisor.stdin.flush()
        assert echoed.result() == data
    assert supervisor.communicate() == (b"", b"")
    assert supervisor.returncode == 0
    assert rig.records() == []


def test_input_that_waited_for_a_busy_child_arrives_in_order(rig, tmp_path):
    data, go = random.Random(2).randbytes(6 << 20), tmp_path / "go"
    supervisor = rig.start(f"while not os.path.exists({str(go)!r}): time.sleep(0.01)\n{ECHO}")
    supervisor.stdin.write(data)
    supervisor.stdin.flush()
    go.touch()
    assert supervisor.stdout.read(len(data)) == data
    supervisor.stdin.write(b"no newline")
    supervisor.stdin.flush()
    assert supervisor.stdout.read(10) == b"no newline"


def test_a_reply_after_eof_stderr_and_the_status_are_passed_on(rig):
    code = "ready(); sys.stdin.read(); os.write(1, b'last'); os.write(2, b'own'); sys.exit(7)"
    supervisor = rig.start(code, grace=1999)
    rig.tree(supervisor)
    assert supervisor.communicate() == (b"last", b"own")
    assert supervisor.returncode == 7


@pytest.mark.usefixtures("posix_only")
def test_death_by_signal_is_128_plus_its_number(rig):
    assert rig.start("os.kill(os.getpid(), 15); time.sleep(60)").wait(30) == 143


@pytest.mark.usefixtures("windows_only")
def test_a_windows_crash_code_is_passed_on(rig):
    assert rig.start("os._exit(-1073741819)").wait(30) == 0xC0000005


def test_arguments_are_not_interpreted(rig):
    words = ["--grace-ms", "--", "", 'a "b" `c`[]', "内核", "\\"]
    command = [*rig.python("import json; print(json.dumps(sys.argv[1:]))"), *words]
    assert json.loads(rig.popen(rig.argv(command)).stdout.readline()) == words


@pytest.mark.usefixtures("linux_only")
def test_the_environment_gains_only_the_marker(rig):
    supervisor = rig.popen(rig.argv(["/usr/bin/env"]), env={"A": "b=c"})
    own, marker = supervisor.stdout.read().splitlines()
    assert own == b"A=b=c"
    assert marker.startswith(b"DSHRIG_TREE_")


def test_a_missing_command_is_named(rig):
    supervisor = rig.popen(rig.argv(["no-such-kernel"]))
    out, err = supervisor.communicate()
    assert (supervisor.returncode, out, rig.records()) == (127, b"", [])
    assert err.startswith(PREFIX + b"Cannot start no-such-kernel")


def test_an_unwritable_state_dir_is_reported_and_supervision_goes_on(rig):
    rig.state.touch()
    supervisor = rig.start("ready(spawn()); time.sleep(60)")
    rig.tree(supervisor)
    assert supervisor.communicate()[1].startswith(PREFIX + b"No orphan record")
    assert rig.survivors() == []


def test_a_grace_of_2000_is_refused_with_the_reason(rig):
    supervisor = rig.start("print('started')", grace=2000)
    out, err = supervisor.communicate()
    assert (supervisor.returncode, out) == (2, b"")
    assert b"SIGTERM" in err


@pytest.mark.parametrize("grace", [-1, 2000, 1.5, True, "5", None])
def test_a_bad_grace(grace):
    with pytest.raises(InputError):
        check_grace(grace)


@pytest.mark.parametrize("line", ["", "--", "--grace-ms -- x", "--grace-ms=nan x", "--state-dir", "--no x"])
def test_a_bad_command_line(line):
    with pytest.raises(InputError):
        Options(line.split())


def test_defaults(monkeypatch, tmp_path):
    monkeypatch.setenv("DSH_HOME", str(tmp_path))
    options = Options(["--", "-x"])
    assert (options.grace_ms, options.command) == (1000, ["-x"])
    assert options.state_dir == os.fspath(tmp_path / ".dsh-wolfram")


@pytest.mark.usefixtures("linux_only")
def test_a_clean_run_loads_no_slow_module(rig):
    argv = [sys.executable, "-X", "importtime", *rig.argv(["true"])[1:]]
    supervisor = rig.popen(argv, stdout=subprocess.DEVNULL)
    loaded = {line.rpartition(b"|")[2].strip() for line in supervisor.stderr}
    assert b"dshrig.base.errors" in loaded
    assert not loaded & {b"psutil", b"typer", b"msgspec", b"subprocess", b"dataclasses"}
