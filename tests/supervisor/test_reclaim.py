import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from dshrig.base.errors import InputError
from dshrig.process import identity
from dshrig.process.marker import new_marker
from dshrig.reference.wolfram.supervisor.reclaim import reclaim
from dshrig.reference.wolfram.supervisor.record import RecordFile


def results(rig):
    return [outcome.result for outcome in reclaim(rig.state)]


def store(rig, content):
    rig.state.mkdir(exist_ok=True)
    path = rig.state / "tree-0.json"
    path.write_bytes(content)
    path.chmod(0o600)


def edit(path, change):
    fields = json.loads(path.read_bytes())
    change(fields)
    path.write_text(json.dumps(fields), encoding="utf-8")


@pytest.fixture
def record(rig):
    """Of a dead supervisor, whose pid this process has now, and a running child that has no marker."""
    command = rig.python("ready(); time.sleep(60)")
    [child] = rig.tree(rig.popen(command, start_new_session=True))
    RecordFile(str(rig.state), new_marker(), command).add_child(child.pid)
    [path] = rig.records()
    edit(path, lambda fields: fields["supervisor"].update(started=1))
    return path


def test_a_child_with_the_recorded_identity_is_ended(rig, record):
    assert results(rig) == ["reclaimed"]
    assert (rig.survivors(), rig.records()) == ([], [])


@pytest.mark.parametrize(
    ("change", "result", "is_kept"),
    [
        (lambda fields: fields["child"].update(started=fields["child"]["started"] - 1), "stale", False),
        (lambda fields: fields["child"].update(image="other"), "doubtful", True),
        (lambda fields: fields["command"].append("-noinit"), "doubtful", True),
        (lambda fields: fields.update(namespace="pid:[1]"), "foreign", True),
        (lambda fields: fields.update(machine="other", boot="other"), "foreign", True),
        (lambda fields: fields.update(format=2), "foreign", True),
        (lambda fields: fields.update(marker="PATH"), "corrupt", False),
        (lambda fields: fields["child"].update(pid=-1), "corrupt", False),
    ],
)
def test_any_mismatch_spares_the_process(rig, record, change, result, is_kept):
    edit(record, change)
    assert results(rig) == [result]
    assert (rig.survivors(), record.exists()) == (rig.members, is_kept)


@pytest.mark.usefixtures("linux_only")
def test_a_record_from_an_earlier_boot_kills_nothing(rig, record):
    edit(record, lambda fields: fields.update(boot="earlier"))
    assert results(rig) == ["stale"]
    assert rig.survivors() == rig.members


@pytest.mark.usefixtures("posix_only")
def test_records_are_private_and_no_other_is_trusted(rig, record):
    assert (rig.state.stat().st_mode & 0o777, record.stat().st_mode & 0o777) == (0o700, 0o600)
    record.chmod(0o666)
    assert results(rig) == ["foreign"]


def test_a_failed_look_up_keeps_the_record(rig, record, monkeypatch):
    def fail(_):
        raise PermissionError("denied")

    monkeypatch.setattr(identity, "start_time", fail)
    assert results(rig) == ["doubtful"]
    assert (rig.survivors(), rig.records()) == (rig.members, [record])


def test_a_live_supervisor_is_left_alone(rig):
    rig.tree(rig.start("ready(spawn()); time.sleep(60)"))
    assert results(rig) == ["live"]
    assert rig.survivors() == rig.members


def test_the_marker_is_enough_when_the_child_was_never_recorded(rig):
    marker, command = new_marker(), rig.python("ready(spawn()); time.sleep(60)")
    RecordFile(str(rig.state), marker, command)
    edit(rig.records()[0], lambda fields: fields["supervisor"].update(started=1))
    rig.tree(rig.popen(command, env=psutil.Process().environ() | {marker: "1"}, start_new_session=True))
    assert results(rig) == ["reclaimed"]
    assert rig.survivors() == []


@pytest.mark.usefixtures("linux_only")
@pytest.mark.parametrize("then", ["os._exit(0)", "os.execve(IDLE[0], IDLE, {})"])
def test_concurrent_sweeps_reach_escapees_after_the_child_has_gone_or_changed(rig, then):
    supervisor = rig.start(f"ready(*family()); sys.stdin.read(); print(flush=True); {then}")
    rig.tree(supervisor)
    supervisor.kill()
    supervisor.wait()
    supervisor.stdout.readline()
    assert len(rig.survivors()) >= 3
    with ThreadPoolExecutor() as pool:
        found = {result for sweep in pool.map(results, [rig] * 4) for result in sweep}
    assert found - {"stale"} == {"reclaimed"}
    assert (rig.survivors(), rig.records()) == ([], [])


@pytest.mark.parametrize("content", [b"", b"\xff\x00{", b"[]", b'{"format": 1}', b"[" * 99999], ids=len)
def test_a_corrupt_record_is_set_aside_and_the_sweep_goes_on(rig, record, content):
    store(rig, content)
    (rig.state / "notes.json").touch()
    assert results(rig) == ["corrupt", "reclaimed"]
    assert [path.name for path in rig.records()] == ["notes.json", "tree-0.corrupt"]


def test_a_missing_folder_is_empty_and_a_file_is_refused(rig):
    assert results(rig) == []
    with pytest.raises(InputError):
        reclaim(Path(__file__))


def test_the_command_reports_each_record(rig, record):
    command = rig.popen([sys.executable, "-m", "dshrig", "reclaim", "--state-dir", str(rig.state)])
    out, err = command.communicate()
    assert out.decode().startswith(f"{record.name}: reclaimed"), err
    assert command.returncode == 0
