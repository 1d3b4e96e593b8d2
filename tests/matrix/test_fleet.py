import socket
import sys

import execnet
import psutil
import pytest

from dshrig.base.errors import InputError, Unavailable
from dshrig.matrix import connection
from dshrig.matrix.fleet import Fleet, worker_specs
from dshrig.matrix.job import Job, Options, Orders

OPTIONS = Options(allow_scripts=(), browser=False, timeout=1.0, config=None)


def orders(names):
    return Orders(jobs=[Job(plugins=(name,), hosts=("0.1.0",)) for name in names], hosts={}, options=OPTIONS)


def fleet_of(gateways, folder, contents):
    for name, content in contents.items():
        (folder / name).write_text(content)
    return Fleet([one.spec for one in gateways], {name: folder / name for name in contents})


def outcomes_of(fleet, names):
    outcomes = {}
    for _ in range(8):
        if left := [name for name in names if name not in outcomes]:
            fleet.run(orders(left), lambda job, outcome: outcomes.update({job.plugins[0]: outcome}))
    return outcomes


def test_jobs_of_lost_workers_run_on_those_that_are_left(gateway, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTEST_ADDOPTS", "--no-such-option")
    gone, dying, stale, sound = map(gateway, ("echo", "dies", "other-code", "echo"))
    gone.process.kill()
    gone.process.wait()
    contents = {f"plugin{index}": f"{index}" * 300_000 for index in range(7)}
    fleet = fleet_of([sound, gone, dying, stale], tmp_path, contents)

    outcomes = outcomes_of(fleet, contents)

    assert {name: one.cells[0].host for name, one in outcomes.items()} == contents
    assert outcomes["plugin0"].cells[0].reason == "lone \ud800"
    assert fleet.specs == [sound.spec]
    assert len(fleet.notes) == 3
    assert any(stale.spec in note and "another dshrig" in note for note in fleet.notes)


@pytest.mark.skipif(sys.platform == "win32", reason="the server is frozen by a POSIX call")
def test_a_silent_worker_is_lost_and_a_slow_one_is_not(gateway, tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "SILENCE_SECONDS", 4)
    slow, frozen = gateway("echo"), gateway("freezes")
    contents = {"a": "sleep 5", "b": "2"}
    fleet = fleet_of([slow, frozen], tmp_path, contents)

    outcomes = outcomes_of(fleet, contents)

    assert {name: one.cells[0].host for name, one in outcomes.items()} == contents
    (note,) = fleet.notes
    assert frozen.spec in note
    assert "silent for 4 seconds" in note


def test_a_silent_gateway_that_is_a_process_is_ended(monkeypatch):
    monkeypatch.setattr(connection, "SILENCE_SECONDS", 4)
    group = execnet.Group()
    group.set_execmodel(transport := connection.Transport())
    try:
        transport.watch(gateway := group.makegateway("popen"))
        psutil.Process(gateway.remote_exec("import os; channel.send(os.getpid())").receive()).suspend()
        with pytest.raises(EOFError):
            gateway.remote_exec("channel.send(1)").receive(60)
    finally:
        group.terminate(timeout=1)


def test_long_messages_and_signs_of_life_do_not_mix(gateway, tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "_BEATS_PER_SILENCE", 60_000)
    contents = {"a": "1" * 10_000_000}
    assert outcomes_of(fleet_of([gateway("echo")], tmp_path, contents), contents)["a"].cells


def test_a_server_that_never_answers_is_lost(tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "SILENCE_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as server:
        fleet = Fleet([f"socket=127.0.0.1:{server.getsockname()[1]}"], {})
        assert "No worker was left" in outcomes_of(fleet, ["a"])["a"].problem
    assert "timed out" in fleet.notes[0]


def test_a_job_that_kills_its_worker_is_given_up_before_it_kills_all(gateway, tmp_path):
    contents = {"killer": "deadly", "bug": "faulty", "fine": "1"}
    fleet = fleet_of([gateway("echo") for _ in range(3)], tmp_path, contents)

    outcomes = outcomes_of(fleet, contents)

    assert "died, twice" in outcomes["killer"].problem
    assert "planted" in outcomes["bug"].problem
    assert outcomes["fine"].cells[0].verdict == "pass"


def test_with_every_worker_lost_each_job_says_so(gateway, tmp_path):
    contents = {"a": "1", "b": "2"}
    outcomes = outcomes_of(fleet_of([gateway("dies")], tmp_path, contents), contents)
    assert ["No worker was left" in outcomes[name].problem for name in contents] == [True, True]


def test_progress_reaches_the_user_and_pytests_own_output_does_not(gateway, tmp_path, capsys):
    fleet = fleet_of([gateway("echo")], tmp_path, {"a": "1"})
    fleet.run(orders("a"), lambda job, outcome: print(job.label, file=sys.stderr))
    assert tuple(capsys.readouterr()) == ("", "a\n")


def test_a_failure_to_keep_a_result_is_not_swallowed(gateway, tmp_path):
    def finish(job, outcome):
        raise Unavailable("The disk is full.")

    with pytest.raises(Unavailable, match="disk"):
        fleet_of([gateway("echo")], tmp_path, {"a": "1"}).run(orders("a"), finish)


def test_a_local_worker_runs_whatever_the_users_pytest_settings(tmp_path, monkeypatch):
    (tmp_path / "pytest.ini").write_text("[pytest]\naddopts = --no-such-option\n")
    (tmp_path / "conftest.py").write_text("raise SystemExit('read')\n")
    (tmp_path / "a").write_text("no tarball")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTEST_PLUGINS", "no_such_plugin")
    outcomes = []
    sent = Orders(jobs=orders("a").jobs, hosts={"0.1.0": str(tmp_path / "no-host")}, options=OPTIONS)

    Fleet(["popen"], {"a": tmp_path / "a"}).run(sent, lambda job, outcome: outcomes.append(outcome))

    assert "no-host" in outcomes[0].problem
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "conftest.py", "pytest.ini"]


def test_a_gateway_can_be_repeated():
    assert worker_specs(1, ["2*popen//nice=5"]) == ["popen", "popen//nice=5", "popen//nice=5"]


@pytest.mark.parametrize(
    ("workers", "gateways"),
    [(0, []), (10**9, []), (1, [""]), (1, ["socket"]), (1, ["nonsense"]), (0, ["2*socket=127.0.0.1:1"])],
)
def test_workers_that_cannot_be_are_refused(workers, gateways):
    with pytest.raises(InputError):
        worker_specs(workers, gateways)
