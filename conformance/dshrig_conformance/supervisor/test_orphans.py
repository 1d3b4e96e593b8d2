"""What happens after a supervisor is killed outright."""

import time

import pytest

from dshrig_conformance.requirement import requirement
from dshrig_conformance.supervisor.client import Client, skip_on_windows
from dshrig_conformance.supervisor.processes import kill
from dshrig_conformance.supervisor.records import is_open_to_others, new_records, read_records, replace_pid
from dshrig_conformance.supervisor.rig import SOURCE, STUBBORN, Rig
from dshrig_conformance.waiting import PATIENCE, within

# `ps` gives start times in whole seconds, and no real pid comes round again sooner.
_REUSE_SECONDS = 1.1


@pytest.fixture
def reclaimable(rig: Rig) -> Rig:
    """Without a state folder of the test's own, a sweep would act on the user's real records."""
    if rig.commands.reclaim is None:
        pytest.skip("No --reclaim-command was given.")
    rig.needs("state_dir")
    if not rig.commands.reclaim.has("state_dir"):
        pytest.skip("--reclaim-command has no {state_dir}.")
    return rig


@requirement("orphan.self-healing", source=SOURCE)
def test_self_healing(rig: Rig) -> None:
    """When the supervisor is killed, nothing holds the child's stdin open: one that exits on EOF leaves."""
    rig.install()
    client = rig.supervise()
    client.process.kill()
    # Node closes the stdin of a process that has exited.
    client.close_stdin()
    within(PATIENCE, lambda: not client.living())
    assert client.living() == []


@requirement("orphan.private-records", source=SOURCE, tier=2)
def test_private_records(rig: Rig) -> None:
    """Other users can neither read nor write what the supervisor keeps in its state folder."""
    skip_on_windows("file modes")
    rig.needs("state_dir")
    rig.state_dir.chmod(0o755)
    rig.install()
    rig.supervise()
    records = new_records(rig.state_dir, {})
    if not records:
        pytest.skip("The supervisor keeps no record in {state_dir}.")
    assert [path.name for path in records if is_open_to_others(path, rig.state_dir)] == []


@requirement("reclaim.orphan", source=SOURCE)
def test_orphan(reclaimable: Rig) -> None:
    """Once the supervisor is killed and reclaim has run, a child that ignores EOF is gone with its tree."""
    reclaimable.install("grandchildren", *STUBBORN)
    _assert_reclaimed(reclaimable, _recorded(reclaimable))


@requirement("reclaim.live-supervisor", source=SOURCE, needs=("reclaim.orphan",))
def test_live_supervisor(reclaimable: Rig) -> None:
    """Reclaim leaves a live supervisor and its child alone, and can still end the child later."""
    reclaimable.install("ignores-eof")
    client = _recorded(reclaimable)
    reclaimable.reclaim()
    assert client.answers(), "The kernel of a live supervisor no longer answers."
    _assert_reclaimed(reclaimable, client)


@requirement("reclaim.look-alike", source=SOURCE)
def test_look_alike(reclaimable: Rig) -> None:
    """Reclaim leaves a process with the orphan's executable and arguments alone."""
    reclaimable.install("ignores-eof")
    client = _recorded(reclaimable)
    bystander = reclaimable.bystander()
    reclaimable.kill_supervisor(client)
    reclaimable.reclaim()
    assert bystander.answers(), "The look-alike was ended."


@requirement("reclaim.reused-pid", source=SOURCE)
def test_reused_pid(reclaimable: Rig) -> None:
    """Reclaim leaves alone a look-alike that has the recorded pid but was started later."""
    reclaimable.install("ignores-eof")
    client = _recorded(reclaimable)
    pids = {role: process.pid for process, role in client.tree.items()}
    reclaimable.kill_supervisor(client)
    kill(client.tree)
    time.sleep(_REUSE_SECONDS)
    bystander = reclaimable.bystander()
    replace_pid(reclaimable.state_dir, pids.get("launcher", pids["kernel"]), bystander.process.pid)
    reclaimable.reclaim()
    assert bystander.answers(), "The process that got the recorded pid was ended."


@requirement("reclaim.corrupt-record", source=SOURCE, tier=2, needs=("reclaim.orphan",))
def test_corrupt_record(reclaimable: Rig) -> None:
    """A record that was cut short does not keep another orphan from being reclaimed."""
    reclaimable.install("ignores-eof")
    sound = _recorded(reclaimable)
    before = read_records(reclaimable.state_dir)
    damaged = reclaimable.supervise()
    records = new_records(reclaimable.state_dir, before)
    if not records:
        pytest.skip("The supervisor keeps no file of its own for each child.")
    reclaimable.kill_supervisor(damaged)
    for path, data in records.items():
        path.unlink(missing_ok=True)
        path.touch(0o600)
        path.write_bytes(data[: len(data) // 2])
    _assert_reclaimed(reclaimable, sound)


def _recorded(rig: Rig) -> Client:
    client = rig.supervise()
    new_records(rig.state_dir, {})
    return client


def _assert_reclaimed(rig: Rig, client: Client) -> None:
    rig.kill_supervisor(client)
    rig.reclaim()
    assert client.survivors() == []
